/* Counts divisors. The higher a rank, the longer its numbers take.
 *     mpicc -O2 divisors.c $(pkg-config --cflags --libs fragtune) && mpirun -np 2 ./a.out */
#include <fragtune/runtime.h>
#include <stdio.h>

static int count_divisors(const void *item, void *result, void *context)
{
    (void)context;
    int number = *(const int *)item;
    int count = 0;
    for (int i = 1; i <= number; i++) {
        count += number % i == 0;
    }
    *(int *)result = count;
    return 0;
}

int main(int argc, char **argv)
{
    int provided = 0;
    int rank = 0;
    int numbers[500];
    int counts[500];
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < 500; i++) {
        numbers[i] = 100000 * rank + i;
    }
    fragtune_runtime *runtime = NULL;
    if (fragtune_init(MPI_COMM_WORLD, NULL, &runtime) != 0 ||
        fragtune_map(runtime, "divisors", count_divisors, NULL, 500, numbers, sizeof(int), counts,
                     sizeof(int)) != 0) {
        return MPI_Abort(MPI_COMM_WORLD, 1);
    }
    printf("%d has %d divisors\n", numbers[360], counts[360]);
    fragtune_finalize(runtime);
    return MPI_Finalize();
}
