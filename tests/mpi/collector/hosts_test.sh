#!/usr/bin/env bash
# Record, tune and run on several hosts. Each host is a set of namespaces with its own network
# interface, name and monotonic clock. They share a bridge inside the test's own network namespace.

if [[ ${1:-} != inside ]] && ((EUID == 0)) && unshare --net --uts --time true 2>/dev/null; then
    exec unshare --net bash "$0" inside
fi
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../../support/shell.sh"
[[ ${1:-} == inside ]] || skip "making hosts needs root, and network and time namespaces"
need_program ip nsenter sqlite3
NETWORK=10.99.0
OFFSETS_S=(0 5000 90000)

ip link set lo up
ip link add switch type bridge || skip "this kernel makes no bridges"
ip address add $NETWORK.254/24 dev switch
ip link set switch up

# add_host NUMBER: a sleeping process holds the host's namespaces.
add_host() {
    local address=$NETWORK.$(($1 + 1)) holder
    mkfifo ready
    # shellcheck disable=SC2016  # the inner shell expands them
    unshare --net --uts --time --monotonic "${OFFSETS_S[$1]}" --kill-child \
        sh -c 'echo "$0" >/proc/sys/kernel/hostname; echo $$ >ready; exec sleep 400' "node$1" &
    at_exit "kill -KILL $!"
    disown
    holder=$(<ready)
    rm ready
    echo "$holder" >"host-$address"
    ip link add "port$1" master switch type veth peer name eth0 netns "$holder"
    ip link set "port$1" up
    nsenter -t "$holder" --net sh -c \
        "ip link set lo up && ip address add $address/24 dev eth0 && ip link set eth0 up"
}
for number in "${!OFFSETS_S[@]}"; do
    add_host "$number"
done

# Stands in for ssh, and like it brings none of the environment.
cat >enter <<END
#!/bin/sh
holder=\$(cat "$PWD/host-\$1")
shift
exec nsenter -t "\$holder" --net --uts --time env -i PATH="$PATH" HOME="$HOME" TMPDIR="$SCRATCH" sh -c "\$*"
END
chmod +x enter
export OMPI_MCA_plm_rsh_agent=$PWD/enter PRTE_MCA_plm_ssh_agent=$PWD/enter
export OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=$NETWORK.0/24
export OMPI_MCA_oob_tcp_if_include=$NETWORK.0/24 OMPI_MCA_mpi_yield_when_idle=1
launch=("${MPIRUN[@]}" --map-by node --host "$NETWORK.1,$NETWORK.2,$NETWORK.3" -np 3)
program=(fragtune-example-hotspot --steps 12 --substeps 10000 --no-check)

JOBS_LEFT_THRESHOLD=0 expect_status 0 fragtune record -o run.db -- "${launch[@]}" "${program[@]}"
fragtune report run.db --format json >report.json
expect_json report.json '.complete and [.per_rank[].host] == ["node0", "node1", "node2"]'
expect_json report.json '.elapsed_s < 100 and .migrations > 0'

ask() {
    sqlite3 run.db "$1"
}
for rank in 1 2; do
    expect_equal "$(ask "SELECT abs(clock_offset_ns + ${OFFSETS_S[rank]}e9) < 2e7 FROM ranks WHERE rank = $rank")" 1
done
expect_equal "$(ask 'SELECT count(*) > 0, min(arrived_ns - sent_ns) >= 0 FROM transfers')" "1|1"
expect_equal "$(ask 'SELECT count(flight_ns) > 0, min(flight_ns) >= 0 FROM timeline')" "1|1"

expect_status 0 fragtune tune run.db -o tuned.conf
# shellcheck disable=SC2016  # each rank's shell expands them
expect_status 0 fragtune run --config tuned.conf -- "${launch[@]}" \
    sh -c 'echo "$(uname -n) $JOBS_LEFT_THRESHOLD $JOBS_DIFFERENCE_RATIO" && exec "$@"' - "${program[@]}"
# shellcheck source=/dev/null
source tuned.conf
expect_equal "$(grep -c "^node[012] $JOBS_LEFT_THRESHOLD $JOBS_DIFFERENCE_RATIO\$" "$STDOUT")" 3
expect_contains "$STDOUT" "hotspot ranks=3"

# shellcheck disable=SC2016
expect_status 0 fragtune run --config tuned.conf -- \
    sh -c 'JOBS_LEFT_THRESHOLD=77 exec "$@"' - "${launch[@]}" "${program[@]}"
expect_contains "$STDERR" "add -x JOBS_LEFT_THRESHOLD"
