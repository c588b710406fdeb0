#!/bin/bash
# Every kind of message and collective that the collector's test programs use finds its partners.
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../../support/shell.sh"

need_program sqlite3
for each in 2:collector_messages 3:collector_collectives; do
    fragtune record -o run.db -- "${MPIRUN[@]}" -np "${each%:*}" "${each#*:}" >/dev/null 2>&1
    expect_equal "$(sqlite3 run.db 'SELECT count(*) > 0 AND count(*) = count(arrived_ns)
        FROM messages')" 1
    # Only a poll that the program gives up on has waited for no known partner.
    expect_equal "$(sqlite3 run.db "SELECT call FROM timeline JOIN sites ON id = site
        WHERE wait_kind = 4 AND call NOT LIKE 'MPI_Test%' AND call NOT LIKE 'MPI_I%probe'
        AND call != 'MPI_Request_get_status'")" ''
done

# The manual's queries run.
# shellcheck disable=SC2016  # the backquotes are Markdown
sed -n '/^```sql/,/^```$/{/^```/d;p}' "$SOURCE_DIR/docs/profile-format.md" >queries.sql
sqlite3 -bail run.db <queries.sql >rows
expect_contains rows MPI_
