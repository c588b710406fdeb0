/*
 * fragtune for C++17. Link with -lfragtune. The C headers give the rules of each call.
 *
 *     fragtune::runtime runtime;
 *     auto lengths = fragtune::map(runtime, "measure", tracks, [](auto &t) { return length(t); });
 *
 * An exception in a kernel, like any other failure, makes the collective call throw a
 * fragtune::error on every rank. <fragtune/packing.hpp> says which types can travel.
 */
#ifndef FRAGTUNE_FRAGTUNE_HPP
#define FRAGTUNE_FRAGTUNE_HPP

#include <fragtune/annotate.h>
#include <fragtune/blocks.h>
#include <fragtune/map.h>
#include <fragtune/packing.hpp>

#include <algorithm>
#include <functional>
#include <list>
#include <stdexcept>
#include <string>
#include <vector>

namespace fragtune
{
struct error : std::runtime_error {
    explicit error(int code) : std::runtime_error(fragtune_last_error()), status(code)
    {
    }
    int status; /* a fragtune_status */
};

inline void check(int status)
{
    if (status != FRAGTUNE_OK) {
        throw error(status);
    }
}

namespace detail
{
/* No exception may pass through the library. */
template <class Function> int guarded(Function &&function) noexcept
{
    try {
        function();
        return 0;
    } catch (const std::exception &exception) {
        return fragtune_fail(exception.what());
    } catch (...) {
        return fragtune_fail("it threw something that is no std::exception");
    }
}
} // namespace detail

/* Names the rest of its scope in a recording. */
struct region {
    explicit region(const char *name, long item = -1)
    {
        fragtune_region_begin(name, item);
    }
    ~region()
    {
        fragtune_region_end();
    }
    region(const region &) = delete;
    region &operator=(const region &) = delete;
};

/* Making and destroying it are collective: end its scope before MPI_Finalize. The C functions take
 * it as it is. */
class runtime
{
  public:
    explicit runtime(MPI_Comm comm = MPI_COMM_WORLD, const fragtune_options &options = {})
    {
        check(fragtune_init(comm, &options, &handle_));
    }
    ~runtime()
    {
        fragtune_finalize(handle_);
    }
    runtime(const runtime &) = delete;
    runtime &operator=(const runtime &) = delete;
    operator fragtune_runtime *() const
    {
        return handle_;
    }

    /* Registers a kernel for the graph's fragments. */
    void kernel(const char *name, std::function<void(fragtune_call *)> function)
    {
        auto run = [](fragtune_call *call, void *context) {
            return detail::guarded([&] { (*static_cast<decltype(function) *>(context))(call); });
        };
        fragtune_register(handle_, name, run, &kernels_.emplace_back(std::move(function)));
    }

    void wait()
    {
        check(fragtune_wait(handle_));
    }

  private:
    fragtune_runtime *handle_ = nullptr;
    std::list<std::function<void(fragtune_call *)>> kernels_;
};

/* ---- Maps ----------------------------------------------------------------------------------- */

/* A map's name, as "react", or its name and what each item will cost, as {"react", costs}. */
struct loop {
    loop(const char *text) : name(text)
    {
    }
    loop(const std::string &text) : name(text.c_str())
    {
    }
    loop(const char *text, const std::vector<double> &expected) : name(text), costs(&expected)
    {
    }
    const char *name;
    const std::vector<double> *costs = nullptr;
};

namespace detail
{
inline fragtune_loop make_loop(fragtune_runtime *handle, const loop &given,
                               std::initializer_list<std::size_t> sizes, void *context)
{
    fragtune_loop made = {};
    made.name = given.name;
    made.context = context;
    auto [least, most] = std::minmax(sizes);
    if (least != most || (given.costs && given.costs->size() != most)) {
        fragtune_fail_phase(handle, "the arrays and the costs of a map differ in length");
    } else {
        made.count = most;
        made.costs = given.costs ? given.costs->data() : nullptr;
    }
    return made;
}

inline reader input_of(const fragtune_batch *batch)
{
    reader input{};
    input.cursor = static_cast<const unsigned char *>(fragtune_batch_input(batch, &input.left));
    return input;
}

template <class Iterator, class Result, class Function> struct object_map {
    using item = typename std::iterator_traits<Iterator>::value_type;
    Iterator items;
    Result *results;
    Function &function;

    static object_map &of(void *context)
    {
        return *static_cast<object_map *>(context);
    }
    Iterator at(std::size_t index) const
    {
        return items + static_cast<std::ptrdiff_t>(index);
    }

    template <class Values> static void send(fragtune_batch *batch, Values first, std::size_t count)
    {
        /* Even items with no members must take a byte. */
        void *bytes = fragtune_batch_output(batch, std::max<std::size_t>(pack(first, count), 1));
        pack(first, bytes ? count : 0, bytes);
    }

    template <class Step>
    static int for_each(fragtune_batch *batch, std::size_t first, std::size_t count, Step step)
    {
        std::size_t index = first;
        int status = guarded([&] {
            for (; index < first + count; index++) {
                step(index);
            }
        });
        if (status != 0) {
            fragtune_batch_blame(batch, index);
        }
        return status;
    }

    static int run(fragtune_batch *batch, std::size_t first, std::size_t count, void *context)
    {
        return for_each(batch, first, count, [self = of(context)](std::size_t index) {
            self.results[index] = self.function(*self.at(index));
        });
    }

    static std::size_t measure(std::size_t first, std::size_t count, void *context)
    {
        std::size_t size = 0; /* If this throws, so will packing. */
        guarded([&] { size = pack(of(context).at(first), count); });
        return size;
    }

    static int pack_items(fragtune_batch *batch, std::size_t first, std::size_t count,
                          void *context)
    {
        return guarded([&] { send(batch, of(context).at(first), count); });
    }

    static int run_packed(fragtune_batch *batch, std::size_t first, std::size_t count,
                          void *context)
    {
        std::vector<Result> made;
        reader input = input_of(batch);
        int status = for_each(batch, first, count, [&](std::size_t) {
            const item value = input.take<item>();
            made.push_back(of(context).function(value));
        });
        return status != 0 ? status : guarded([&] { send(batch, made.data(), count); });
    }

    static int unpack(fragtune_batch *batch, std::size_t first, std::size_t count, void *context)
    {
        reader input = input_of(batch);
        return for_each(batch, first, count,
                        [&](std::size_t index) { input.read(of(context).results[index]); });
    }
};

template <class T, fragtune_access Access> struct array {
    static_assert(is_plain<std::remove_const_t<T>>::value,
                  "this type cannot travel between ranks as its bytes; use fragtune::map");
    using element = T;
    T *data;
    std::size_t size;
    operator fragtune_array() const
    {
        return {data, sizeof(T), Access};
    }
};

template <class Container>
using element_of = std::remove_pointer_t<decltype(std::data(std::declval<Container &>()))>;

template <class... T, class Function, std::size_t... I>
void run_range(Function &function, const fragtune_range range, std::index_sequence<I...>)
{
    for (std::size_t i = 0; i < range.count; i++) {
        function(static_cast<T *>(range.arrays[I])[i]...);
    }
}
} // namespace detail

/* Returns function(item) for each of this rank's items, in order. Items are packed only if they
 * move. What the function captures is that of the rank on which it runs. */
template <class Items, class Function>
auto map(fragtune_runtime *handle, const loop &what, const Items &items, Function function)
{
    using result = std::decay_t<decltype(function(*std::cbegin(items)))>;
    /* Threads cannot share the words of a vector<bool>. */
    using stored = std::conditional_t<std::is_same_v<result, bool>, unsigned char, result>;
    using state = detail::object_map<decltype(std::cbegin(items)), stored, Function>;
    std::vector<stored> results(std::size(items));
    state context{std::cbegin(items), results.data(), function};
    fragtune_object_type type = {};
    type.run = state::run;
    type.pack = state::pack_items;
    type.run_packed = state::run_packed;
    type.unpack = state::unpack;
    type.item_size = sizeof(typename state::item);
    type.size = is_plain<typename state::item>::value ? nullptr : state::measure;
    type.result_size = is_plain<stored>::value ? sizeof(stored) : 0;
    type.format = type.item_size << 32 | sizeof(stored);
    fragtune_loop made = detail::make_loop(handle, what, {results.size()}, &context);
    check(fragtune_map_objects(handle, &made, &type));
    if constexpr (std::is_same_v<result, stored>) {
        return results;
    } else {
        return std::vector<result>(results.begin(), results.end());
    }
}

/* The arrays of map_range: one that is only read, one written in full, and one updated. */
template <class C> detail::array<detail::element_of<const C>, FRAGTUNE_IN> in(const C &values)
{
    return {std::data(values), std::size(values)};
}

template <class C> detail::array<detail::element_of<C>, FRAGTUNE_OUT> out(C &values)
{
    return {std::data(values), std::size(values)};
}

template <class C> detail::array<detail::element_of<C>, FRAGTUNE_INOUT> inout(C &values)
{
    return {std::data(values), std::size(values)};
}

/* Calls the function with element i of each array, in a loop that the compiler can vectorize:
 *
 *     map_range(runtime, "kick", [](double f, double &v) { v += f; }, in(forces), inout(speeds));
 */
template <class Function, class... Arrays>
void map_range(fragtune_runtime *handle, const loop &what, Function function, Arrays... arrays)
{
    auto kernel = [](const fragtune_range *range, void *context) {
        return detail::guarded([&] {
            detail::run_range<typename Arrays::element...>(
                *static_cast<Function *>(context), *range, std::index_sequence_for<Arrays...>{});
        });
    };
    const fragtune_array all[] = {arrays...};
    fragtune_loop made = detail::make_loop(handle, what, {arrays.size...}, &function);
    check(fragtune_map_range(handle, &made, kernel, all, sizeof...(arrays)));
}

/* ---- Blocks --------------------------------------------------------------------------------- */

/* A set of blocks. Making and destroying it are collective, and the C functions take it as it is. A
 * local call that fails makes the next collective one throw. */
template <class Block> class blocks
{
  public:
    blocks(fragtune_runtime *handle, const char *name)
    {
        fragtune_block_type type = {};
        type.size = [](const void *block, void *) { return write(block, nullptr); };
        type.pack = [](const void *block, void *bytes, void *) { write(block, bytes); };
        type.unpack = [](int64_t, const void *bytes, std::size_t size, void *) {
            void *block = nullptr;
            detail::guarded([&] { block = new Block(detail::read_all<Block>(bytes, size)); });
            return block;
        };
        type.destroy = [](void *block, void *) { delete static_cast<Block *>(block); };
        check(fragtune_blocks_create(handle, name, &type, &set_));
    }
    ~blocks()
    {
        fragtune_blocks_destroy(set_);
    }
    blocks(const blocks &) = delete;
    blocks &operator=(const blocks &) = delete;
    operator fragtune_blocks *() const
    {
        return set_;
    }

    void add(int64_t id, Block block)
    {
        auto *kept = new Block(std::move(block));
        if (fragtune_blocks_add(set_, id, kept) != FRAGTUNE_OK) {
            delete kept;
        }
    }

    void remove(int64_t id)
    {
        fragtune_blocks_remove(set_, id);
    }
    Block *find(int64_t id)
    {
        return static_cast<Block *>(fragtune_blocks_find(set_, id));
    }
    std::size_t size() const
    {
        return fragtune_blocks_count(set_);
    }

    /* Calls kernel(id, block) for this rank's blocks. */
    template <class Kernel> void each(const char *name, Kernel kernel)
    {
        auto run = [](int64_t id, void *block, void *context) {
            return detail::guarded(
                [&] { (*static_cast<Kernel *>(context))(id, *static_cast<Block *>(block)); });
        };
        fragtune_blocks_each(set_, name, run, &kernel);
    }

    template <class Message> void send(int64_t from, int64_t to, const Message &message)
    {
        bytes_.resize(detail::pack(&message, 1));
        fragtune_blocks_send(set_, from, to, bytes_.data(),
                             detail::pack(&message, 1, bytes_.data()));
    }

    /* Calls receiver(id, block, from, message). All messages of one exchange have the same type. */
    template <class Message, class Receiver> void exchange(Receiver receiver)
    {
        auto run = [](int64_t id, void *block, int64_t from, const void *bytes, std::size_t size,
                      void *context) {
            return detail::guarded([&] {
                (*static_cast<Receiver *>(context))(id, *static_cast<Block *>(block), from,
                                                    detail::read_all<Message>(bytes, size));
            });
        };
        check(fragtune_blocks_exchange(set_, run, &receiver));
    }

    void balance()
    {
        check(fragtune_blocks_balance(set_));
    }
    void publish()
    {
        check(fragtune_blocks_publish(set_));
    }

  private:
    static std::size_t write(const void *block, void *bytes)
    {
        std::size_t size = 0;
        detail::guarded([&] { size = detail::pack(static_cast<const Block *>(block), 1, bytes); });
        return size;
    }

    fragtune_blocks *set_ = nullptr;
    std::vector<unsigned char> bytes_;
};
} // namespace fragtune

#endif
