// <fragtune/fragtune.hpp>, and the C header's macros from C++. Rank 0 has all the work.
#include <fragtune/fragtune.hpp>

#include <chrono>
#include <cstdio>
#include <map>
#include <set>
#include <string_view>
#include <thread>
#include <variant>

#define CHECK(...) ((__VA_ARGS__) ? (void)0 : stop(#__VA_ARGS__))

namespace
{
int rank = 0;

void stop(const char *what)
{
    std::fprintf(stderr, "FAILED: %s\n", what);
    MPI_Abort(MPI_COMM_WORLD, 1);
}

void work()
{
    std::this_thread::sleep_for(std::chrono::milliseconds(3));
}

template <class Action> bool fails_with(const char *text, Action action)
{
    try {
        action();
    } catch (const fragtune::error &error) {
        return std::strstr(error.what(), text) != nullptr;
    }
    return false;
}

struct point {
    double place[3];
    std::complex<float> charge;
    std::array<int, 200> neighbours;
};
struct link {
    int id;
    struct {
        double weights[200];
        const char *name;
    } inner;
};
struct choice {
    int id;
    std::variant<int, const char *> value;
};
struct either {
    int id;
    union {
        double number;
        char *text;
    } value;
};
static_assert(!fragtune::is_plain<choice>::value);
#ifndef __clang__
static_assert(!fragtune::is_plain<either>::value);
#endif
static_assert(fragtune::is_plain<point>::value);
static_assert(!fragtune::is_plain<link>::value && !fragtune::is_plain<std::string_view>::value);

struct matrix {
    using value_type = double;
    void resize(std::size_t rows);
    double *data();
    std::size_t size() const;
};
struct seeded_hash {
    std::size_t seed;
    std::size_t operator()(int key) const;
};
using fragtune::detail::is_container;
static_assert(!is_container<matrix>() && !fragtune::detail::is_contiguous<matrix>());
static_assert(!is_container<std::set<int, bool (*)(int, int)>>());
static_assert(!is_container<std::unordered_set<int, seeded_hash>>());
static_assert(is_container<std::unordered_map<std::string, int>>());
static_assert(is_container<std::multiset<int, std::greater<>>>());

struct track {
    std::string name;
    std::vector<std::vector<double>> rows;
    std::map<std::string, std::optional<std::pair<int, std::set<int>>>> notes;
    std::vector<bool> flags;
    int ran_on = -1;

    template <class Archive> void serialize(Archive &archive)
    {
        archive(name, rows, notes, flags, ran_on);
    }
};

track make_track(int i)
{
    auto count = static_cast<std::size_t>(i);
    return {std::string(count, 'x'),
            {std::vector<double>(count, i), {}},
            {{"none", std::nullopt}, {"some", {{i, {1, -i}}}}},
            {true, i % 2 == 0}};
}

void check_maps(fragtune::runtime &runtime)
{
    std::vector<track> tracks;
    for (int i = 0; rank == 0 && i < 60; i++) {
        tracks.push_back(make_track(i));
    }
    auto copies = fragtune::map(runtime, "copy", tracks, [](track copy) {
        work();
        copy.ran_on = rank;
        return copy;
    });
    int moved = 0;
    for (std::size_t i = 0; i < tracks.size(); i++) {
        CHECK(copies[i].name == tracks[i].name && copies[i].rows == tracks[i].rows);
        CHECK(copies[i].notes == tracks[i].notes && copies[i].flags == tracks[i].flags);
        moved += copies[i].ran_on;
    }
    CHECK(rank > 0 || moved > 0);

    const int numbers[] = {1, 2, 3};
    std::vector<double> costs = {1, 5, 1};
    CHECK(fragtune::map(runtime, {"odd", costs}, numbers, [](int n) { return n % 2 == 1; }) ==
          std::vector{true, false, true});
    CHECK(fails_with("item 1 of rank 1: no twos", [&] {
        fragtune::map(runtime, "picky", numbers, [](int n) {
            return n == 2 && rank == 1 ? throw std::domain_error("no twos") : n;
        });
    }));
}

void check_ranges(fragtune::runtime &runtime)
{
    std::vector<float> forces(rank == 0 ? 60 : 0, 2);
    std::vector<double> speeds(forces.size(), 1);
    std::vector<int> ranks(forces.size(), -1);
    auto kick = [](float force, double &speed, int &ran_on) {
        work();
        speed += force;
        ran_on = rank;
    };
    fragtune::map_range(runtime, "kick", kick, fragtune::in(forces), fragtune::inout(speeds),
                        fragtune::out(ranks));
    CHECK(speeds == std::vector<double>(forces.size(), 3));
    CHECK(rank > 0 || std::count(ranks.begin(), ranks.end(), 1) > 0);
    ranks.resize(0);
    CHECK(fails_with("differ in length", [&] {
        fragtune::map_range(runtime, "kick", kick, fragtune::in(forces), fragtune::inout(speeds),
                            fragtune::out(ranks));
    }));
}

void check_blocks(fragtune::runtime &runtime)
{
    fragtune::blocks<std::vector<int>> cells(runtime, "cells");
    for (int id = 0; rank == 0 && id < 8; id++) {
        cells.add(id, {id});
    }
    for (int step = 0; step < 8; step++) {
        fragtune::region region("step", step);
        cells.each("pass", [&](int64_t id, std::vector<int> &cell) {
            work();
            cells.send(id, (id + 1) % 8, cell);
        });
        cells.exchange<std::vector<int>>(
            [](int64_t, std::vector<int> &cell, int64_t, std::vector<int> message) {
                cell = std::move(message);
                cell.push_back(0);
            });
        cells.balance();
    }
    CHECK(cells.size() > 0);
    cells.each("check", [](int64_t id, std::vector<int> &cell) {
        CHECK(cell.size() == 9 && cell[0] == id);
        if (id == 5) {
            throw std::runtime_error("five");
        }
    });
    CHECK(fails_with("check failed for block 5: five", [&] { cells.balance(); }));
    cells.each("send", [&](int64_t id, auto &) { cells.send(id, id, 1.5); });
    CHECK(fails_with("another type", [&] { cells.exchange<std::string>([](auto &&...) {}); }));
}

void check_graph(fragtune::runtime &runtime)
{
    int answer = 42;
    runtime.kernel("answer", [&](fragtune_call *call) {
        if (fragtune_output_count(call) == 0) {
            throw 1;
        }
        *static_cast<int *>(fragtune_output(call, 0, sizeof answer)) = answer;
    });
    fragtune_data data = {FRAGTUNE_NAME("answer", rank, -1), .home = fragtune_on(0)};
    fragtune_fragment fragment = {.kernel = "answer", .outputs = &data, .output_count = 1};
    int copy = 0;
    fragtune_spawn(runtime, &fragment);
    fragtune_fetch(runtime, &data, &copy, sizeof copy, nullptr);
    runtime.wait();
    CHECK(copy == 42);
    fragment.output_count = 0;
    fragtune_spawn(runtime, &fragment);
    CHECK(fails_with("no std::exception", [&] { runtime.wait(); }));
}
} // namespace

int main(int argc, char **argv)
{
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    {
        fragtune::runtime runtime;
        check_maps(runtime);
        check_ranges(runtime);
        check_blocks(runtime);
        check_graph(runtime);
    }
    return MPI_Finalize();
}
