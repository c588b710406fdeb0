#include "runtime/mpi/blocks/tally.h"

#include "common/array.h"

static void add_vote(ft_vote *sum, const ft_vote *vote)
{
    sum->flags |= vote->flags;
    sum->calls |= vote->calls;
    sum->failures = FT_MAX(sum->failures, vote->failures);
    for (int value = 0; value < FT_VOTE_VALUES; value++) {
        sum->values[value] = FT_MAX(sum->values[value], vote->values[value]);
    }
    sum->sum += vote->sum;
}

/* The ranks from 2^levels on hand their votes to a lower rank first, and get the tally last. */
static int start_stage(ft_ballot *tally, int levels)
{
    int rank = tally->ranks->rank;
    int stage = tally->stage++;
    bool is_outer = stage == 0 || stage > levels;
    bool is_extra = rank >= 1 << levels;
    int peer = rank ^ 1 << (is_outer ? levels : stage - 1);
    if (peer >= tally->ranks->count || (is_extra && !is_outer)) {
        peer = MPI_PROC_NULL;
    }
    bool sends = is_extra == (stage == 0);
    tally->source = is_outer && sends ? MPI_PROC_NULL : peer;
    int code = PMPI_Irecv(&tally->incoming, sizeof(ft_vote), MPI_BYTE, tally->source, FT_TAG_VOTE,
                          tally->ranks->comm, &tally->requests[0]);
    return code == MPI_SUCCESS
               ? PMPI_Isend(&tally->sum, sizeof(ft_vote), MPI_BYTE, sends ? peer : MPI_PROC_NULL,
                            FT_TAG_VOTE, tally->ranks->comm, &tally->requests[1])
               : code;
}

int ft_ballot_poll(ft_ballot *tally, int *done)
{
    int levels = 31 - __builtin_clz((unsigned)tally->ranks->count);
    int code = tally->stage == 0 ? start_stage(tally, levels) : MPI_SUCCESS;
    while (code == MPI_SUCCESS) {
        MPI_Status statuses[2];
        code = PMPI_Testall(2, tally->requests, done, statuses);
        if (code != MPI_SUCCESS || !*done) {
            break;
        }
        if (tally->stage == levels + 2) {
            tally->sum = tally->source == MPI_PROC_NULL ? tally->sum : tally->incoming;
            break;
        }
        if (tally->source != MPI_PROC_NULL) {
            add_vote(&tally->sum, &tally->incoming);
        }
        code = start_stage(tally, levels);
    }
    return code;
}
