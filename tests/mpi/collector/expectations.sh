# shellcheck shell=bash disable=SC2016
# What the traces of the test programs must hold, under either MPI.

check_messages() {
    local tags='[range(1; 24), 23, range(24; 28)] | sort'
    expect_trace "[.[0] | operations(\"send\") | select(.tag != 0) | .tag] | sort == ($tags)"
    expect_trace "[.[1] | operations(\"receive\") | select(.tag != 0) | .tag] | sort == ($tags)"
    expect_query '[[.[0] | operations("send", "send_done") | [.peer, .bytes - .tag]],
        [.[1] | operations("receive", "probe") | [.peer, .bytes - .tag]]] | map(unique)' \
        '[[[1, 0]], [[0, 0]]]'
    expect_query '[(.[0] | operations("receive")), (.[1] | operations("send"))]' '[]'
    expect_query '[.[1] | operations("probe", "cancelled") | .tag]' '[3, 24, 25, 99]'
    expect_query '.[0] | [count("Send", "Isend", "Waitall", "Init", "Finalize")]' '[6, 110, 4, 1, 1]'
    expect_query '[.[] | [calls("Waitall")][-1].operations | length]' '[100, 100]'
    # Each request but the freed one completes once, and tells when it was started.
    expect_trace '.[0] | [operations("send") | select(.request > 0 and .tag != 26) | [.request, .started]]
        == ([operations("send_done") | [.request, .started]] | sort)'
    expect_trace '.[1] | [operations("posted") | [.request, .started]]
        == ([operations("receive", "cancelled") | select(.request > 0) | [.request, .started]] | sort)'
    expect_trace 'all(.[]; [calls | .begin, .end] | . == sort)'
}

check_collectives() {
    expect_query '[.[] | [calls | select(.operations[0].kind == "collective")][:20]
        | map({(.call[4:]): .operations[0].bytes}) | add] | . as $ranks
        | .[0] | with_entries(.value = [$ranks[][.key]])' '{
        "Bcast": [0, 20, 0], "Reduce": [8, 0, 8], "Gather": [12, 0, 12], "Gatherv": [4, 0, 12],
        "Scatter": [0, 16, 0], "Scatterv": [0, 16, 0], "Barrier": [0, 0, 0],
        "Allreduce": [12, 12, 12], "Allgather": [8, 8, 8], "Allgatherv": [4, 8, 12],
        "Alltoall": [16, 16, 16], "Alltoallv": [20, 16, 12], "Alltoallw": [10, 9, 3],
        "Reduce_scatter": [20, 16, 12], "Reduce_scatter_block": [16, 16, 16], "Scan": [4, 4, 4],
        "Exscan": [8, 8, 8], "Ibarrier": [0, 0, 0], "Iallreduce": [16, 16, 16], "Ibcast": [0, 0, 4]}'
    expect_query '[.[] | calls("Bcast", "Ireduce").operations[] | [.peer, .bytes]]' \
        '[[1, 0], [-1, 0], [1, 20], [2, 28], [1, 0], [2, 0]]'
    expect_query '[.[] | [operations("neighbor_send") | [.peer, .bytes]]]' \
        '[[[1, 8], [1, 4]], [[0, 8], [2, 8], [2, 8]], [[1, 8], [0, 12]]]'
    expect_query '[.[] | [operations("neighbor_receive").peer]]' '[[1, 2], [0, 2, 0], [1, 1]]'
    expect_query '[.[] | [operations("send", "receive").peer]]' '[[], [2], [1]]'
    expect_query '[.[] | [operations("collective_done")] | length]' '[6, 6, 6]'
    # Each communicator has one key, which just its members have; and they number its calls alike.
    expect_trace '[.[] | records("communicator")] | group_by(.key)
        | length == 17 and all(.[]; length == .[0].size + .[0].remote_size)'
    expect_query '[.[] | records("communicator") | select(.remote_size > 0).side]
        | [.[0] == .[2], .[0] == .[1]]' '[true, false]'
    expect_trace '[.[] | [records("communicator")] as $all | calls | .call as $call | .operations[]
        | select(.kind == "collective") | $all[.comm - 1] as $on
        | {key: [$on.key, .tag], $call, size: ($on.size + $on.remote_size)}]
        | group_by(.key) | all(.[]; length == .[0].size and (unique | length) == 1)'
}

check_access() {
    expect_query '[.[] | [operations("put", "get").peer] | unique]' '[[1], [0]]'
    expect_query '[.[0] | calls | [.call[4:], (.operations[] | .kind, .bytes)]][2:-1]' '[
        ["Win_allocate", "collective", 0], ["Win_fence", "collective", 0], ["Put", "put", 16], ["Put"],
        ["Win_fence", "collective", 0], ["Win_lock"], ["Get", "get", 4], ["Accumulate", "put", 8],
        ["Get_accumulate", "get", 12], ["Fetch_and_op", "put", 4, "get", 4], ["Win_unlock"],
        ["Win_free", "collective", 0], ["File_open", "collective", 0],
        ["File_set_view", "collective", 0], ["File_write_at_all", "collective", 0, "write", 8],
        ["File_iwrite_at", "write", 4], ["Wait"], ["File_sync", "collective", 0],
        ["Barrier", "collective", 0], ["File_read_at", "read", 24], ["File_close", "collective", 0]]'
    expect_trace '[.[] | [records("communicator").key]] | .[0] == .[1] and (.[0] | unique | length) == 4'
}

# check_fortran COMPILER
check_fortran() {
    local binding
    for binding in 77 90 2008; do
        "$1" -DBINDING=$binding -w -fallow-argument-mismatch -o fortran "$HERE/bindings.F90"
        rm -f "from fortran"
        trace 2 ./fortran
        expect_equal "$(wc -c <"from fortran")" 8
        expect_query '[.[] | [count("Init", "Sendrecv", "Irecv", "Isend", "Send", "Waitall", "Waitany",
            "Waitsome", "Allreduce", "File_open", "Comm_free", "Finalize")]] | unique' \
            '[[1, 1, 4, 1, 3, 1, 1, 1, 3, 1, 1, 1]]'
        expect_query '[.[] | .rank as $rank | [operations("send"), operations("receive")
            | [.tag, .bytes, .peer + $rank]]] | unique' '[[[1, 4, 1], [2, 8, 1], [3, 12, 1], [5, 20, 1],
            [4, 16, 1], [1, 4, 1], [2, 8, 1], [3, 12, 1], [5, 20, 1], [4, 16, 1]]]'
        expect_query '[.[0] | calls("Allreduce", "Allgather", "File_write_at").operations[].bytes]' \
            '[8, 8, 8, 12, 4]'
        expect_query '[.[] | [operations("signal", "signalled") | [.tag, .peer]]] | unique' \
            '[[[0, 1], [0, 0], [1, 1], [1, 0], [0, 1], [0, 0], [1, 1], [1, 0]]]'
        expect_query '[.[] | name(records("site").module) | sub(".*/"; "")] | unique' '["fortran"]'
    done
}
