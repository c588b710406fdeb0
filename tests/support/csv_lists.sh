# shellcheck shell=bash
# For tests of CSV job lists, which a build without libcsv refuses.

reads_csv_lists() {
    [[ $(fragtune schedule <(echo id,procs,time) 2>&1) != *"built without libcsv"* ]]
}

need_csv_lists() {
    reads_csv_lists || skip "fragtune was built without libcsv"
}
