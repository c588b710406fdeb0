// hazards SEED SECONDS: does at random all that is dangerous to a sampler. It fails if a call is
// interrupted, or if its own SIGPROF does not come.
#include <dlfcn.h>
#include <mpi.h>
#include <poll.h>
#include <sys/select.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace
{

std::atomic<int> ticks;
std::atomic<int> failures;

void expect(bool is_fine, const char *what)
{
    if (!is_fine) {
        std::perror(what);
        failures++;
    }
}

void throw_from(unsigned depth)
{
    const std::string padding(40, 'x');
    if (depth == 0) {
        throw std::runtime_error(padding);
    }
    throw_from(depth - 1);
}

void load_library()
{
    void *library = dlopen("libz.so.1", RTLD_NOW);
    expect(library != nullptr, "dlopen");
    using checksum = unsigned long (*)(unsigned long, const unsigned char *, unsigned);
    static const unsigned char bytes[1 << 16] = {};
    if (library != nullptr) {
        reinterpret_cast<checksum>(dlsym(library, "adler32"))(0, bytes, sizeof bytes);
        dlclose(library);
    }
}

void start_child()
{
    const pid_t child = fork();
    if (child == 0) {
        _exit(0);
    }
    int status = 1;
    expect(waitpid(child, &status, 0) == child && status == 0, "waitpid");
}

// The program's own timer would interrupt these too, so it is masked meanwhile.
void sleep_briefly()
{
    sigset_t own;
    sigemptyset(&own);
    sigaddset(&own, SIGPROF);
    pthread_sigmask(SIG_BLOCK, &own, nullptr);
    timeval limit = {0, 300};
    expect(usleep(300) == 0, "usleep");
    expect(poll(nullptr, 0, 1) == 0, "poll");
    expect(select(0, nullptr, nullptr, nullptr, &limit) == 0, "select");
    pthread_sigmask(SIG_UNBLOCK, &own, nullptr);
}

void stir(unsigned seed, double duration_s, bool may_fork)
{
    std::mt19937 random(seed);
    const auto end = std::chrono::steady_clock::now() + std::chrono::duration<double>(duration_s);
    while (std::chrono::steady_clock::now() < end) {
        const unsigned choice = random() % 64;
        if (choice < 30) {
            const std::vector<std::string> texts(200, std::string(random() % 5000, 'x'));
        } else if (choice < 50) {
            try {
                throw_from(choice);
            } catch (const std::runtime_error &) {
                continue;
            }
        } else if (choice < 61) {
            load_library();
        } else if (choice < 63) {
            sleep_briefly();
        } else if (may_fork) {
            start_child();
        }
    }
}

} // namespace

int main(int argc, char **argv)
{
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    const auto seed = static_cast<unsigned>(std::strtoul(argv[1], nullptr, 10));
    const double duration_s = std::strtod(argv[2], nullptr);
    std::signal(SIGPROF, [](int) { ticks++; });
    const itimerval timer = {{0, 2000}, {0, 2000}};
    setitimer(ITIMER_PROF, &timer, nullptr);
    for (unsigned round = 0; round < 2 || ticks == 0; round++) {
        std::thread other(stir, seed * 1000 + round + 500, duration_s / 2, false);
        stir(seed * 1000 + round, duration_s / 2, true);
        other.join();
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return failures > 0 ? 1 : 0;
}
