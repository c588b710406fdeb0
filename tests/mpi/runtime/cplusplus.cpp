// The runtime's header, its macros included, from C++.
#include <fragtune/runtime.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    fragtune_options options = {};
    options.quiet = true;
    fragtune_runtime *runtime = nullptr;
    int status = fragtune_init(MPI_COMM_WORLD, &options, &runtime);

    auto twice = [](const void *item, void *result, void *) {
        *static_cast<int *>(result) = 2 * *static_cast<const int *>(item);
        return 0;
    };
    const int item = 21;
    int result = 0;
    status |= fragtune_map(runtime, "twice", twice, nullptr, 1, &item, sizeof item, &result,
                           sizeof result);

    size_t index = 3;
    fragtune_data kept = {FRAGTUNE_NAME("kept", index, -1), .home = fragtune_on(0), .keep = true};
    int copy = 0;
    fragtune_put(runtime, &kept, &result, sizeof result);
    fragtune_fetch(runtime, &kept, &copy, sizeof copy, nullptr);
    status |= fragtune_wait(runtime);
    status |= fragtune_finalize(runtime);
    MPI_Finalize();
    return status != 0 || copy != 42;
}
