// Lists divisors. The higher a rank, the longer its numbers take.
//     mpicxx -O2 divisors.cpp $(pkg-config --cflags --libs fragtune) && mpirun -np 2 ./a.out
#include <fragtune/fragtune.hpp>

#include <cstdio>
#include <numeric>

int main(int argc, char **argv)
{
    int provided = 0;
    int rank = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    std::vector<int> numbers(500);
    std::iota(numbers.begin(), numbers.end(), 100000 * rank);
    try {
        fragtune::runtime runtime;
        auto divisors = fragtune::map(runtime, "divisors", numbers, [](int number) {
            std::vector<int> found;
            for (int i = 1; i <= number; i++) {
                if (number % i == 0) {
                    found.push_back(i);
                }
            }
            return found;
        });
        std::printf("%d has %zu divisors\n", numbers[360], divisors[360].size());
    } catch (const fragtune::error &) {
        MPI_Abort(MPI_COMM_WORLD, 1); // Rank 0 has printed why.
    }
    return MPI_Finalize();
}
