/*
 * Which C++ types can travel between ranks, and how. <fragtune/fragtune.hpp> includes this.
 *
 * Numbers, enums and structs of them travel as they are. So do the standard library's vectors,
 * strings, deques, lists, sets, maps, arrays, pairs, tuples and optionals of anything that travels,
 * unless their comparator or hasher has state. Any other class, even one derived from those, lists
 * its members:
 *
 *     struct track {
 *         int id;
 *         std::vector<double> points;
 *         template <class Archive> void serialize(Archive &archive) { archive(id, points); }
 *     };
 *
 * If it is a union or has constructors, but its bytes are all there is to it, say so instead:
 *
 *     template <> struct fragtune::is_plain<vec3> : std::true_type {};
 */
#ifndef FRAGTUNE_PACKING_HPP
#define FRAGTUNE_PACKING_HPP

#include <array>
#include <complex>
#include <cstring>
#include <deque>
#include <iterator>
#include <list>
#include <map>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <tuple>
#include <type_traits>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

namespace fragtune
{
template <class T> struct is_plain;

namespace detail
{
template <class T> constexpr bool is_struct = std::is_aggregate_v<T> && !std::is_union_v<T>;

/* A struct is searched for pointers by initializing it from stand-ins for its members. A struct
 * within it that is not plain takes one stand-in for each of its own. */
struct any_member {
    template <class T, std::enable_if_t<!is_struct<T> || is_plain<T>::value, int> = 0>
    operator T() const;
};

/* The last two make any other conversion ambiguous, so that a union or a variant cannot take it as
 * its first alternative. */
struct plain_member {
    template <class T, std::enable_if_t<is_plain<T>::value, int> = 0> operator T() &&;
    template <class T, std::enable_if_t<!is_struct<T> && !is_plain<T>::value, long> = 0>
    operator T() &&;
    template <class T, std::enable_if_t<!is_struct<T> && !is_plain<T>::value, char> = 0>
    operator T() &&;
};

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#pragma GCC diagnostic ignored "-Wmissing-braces"
template <class T, class Member, std::size_t... I>
auto takes(std::index_sequence<I...>) -> decltype(T{(void(I), Member{})...}, std::true_type{});
#pragma GCC diagnostic pop
template <class T, class Member> std::false_type takes(...);

/* Finds the number of members by bisection. Each element of an array counts as one. */
template <class T, std::size_t Least = 0, std::size_t Most = (sizeof(T) < 1024 ? sizeof(T) : 1024)>
constexpr bool has_plain_members()
{
    constexpr std::size_t middle = (Least + Most + 1) / 2;
    if constexpr (Least == Most) {
        return decltype(takes<T, plain_member>(std::make_index_sequence<Most>{}))::value;
    } else if constexpr (decltype(takes<T, any_member>(
                             std::make_index_sequence<middle>{}))::value) {
        return has_plain_members<T, middle, Most>();
    } else {
        return has_plain_members<T, Least, middle - 1>();
    }
}

template <class T> constexpr bool looks_plain()
{
    if constexpr (is_struct<T> && std::is_trivially_copyable_v<T> &&
                  std::is_default_constructible_v<T>) {
        return has_plain_members<T>();
    } else {
        return std::is_arithmetic_v<T> || std::is_enum_v<T>;
    }
}
} // namespace detail

template <class T> struct is_plain : std::bool_constant<detail::looks_plain<T>()> {
};
template <class T> struct is_plain<std::complex<T>> : is_plain<T> {
};
template <class T, std::size_t N> struct is_plain<T[N]> : is_plain<T> {
};
template <class T, std::size_t N> struct is_plain<std::array<T, N>> : is_plain<T> {
};

namespace detail
{
template <template <class> class Test, class T, class = void> constexpr bool has = false;
template <template <class> class Test, class T>
constexpr bool has<Test, T, std::void_t<Test<T>>> = true;

struct writer;
/* One that is inherited would leave members out. */
template <class T>
using serialize_member = std::enable_if_t<
    std::is_same_v<decltype(&T::template serialize<writer>), void (T::*)(writer &)>>;

/* Only the standard templates themselves: a class that looks like one may have more members. */
template <class T, template <class...> class Template> constexpr bool is_a = false;
template <template <class...> class Template, class... Arguments>
constexpr bool is_a<Template<Arguments...>, Template> = true;
template <class T, template <class...> class... Templates>
constexpr bool is_one_of = (is_a<T, Templates> || ...);

template <class T> constexpr bool is_tuple = is_one_of<T, std::pair, std::tuple>;
template <class T, std::size_t N> constexpr bool is_tuple<std::array<T, N>> = true;

template <class T> constexpr bool is_contiguous()
{
    if constexpr (is_one_of<T, std::vector, std::basic_string>) {
        using element = typename T::value_type;
        return is_plain<element>::value && !std::is_same_v<element, bool>;
    } else {
        return false;
    }
}

/* The other rank makes its own comparator and hasher, so they may have no state. */
template <class T> constexpr bool is_container()
{
    if constexpr (is_one_of<T, std::set, std::multiset, std::map, std::multimap>) {
        return std::is_empty_v<typename T::key_compare>;
    } else if constexpr (is_one_of<T, std::unordered_set, std::unordered_multiset,
                                   std::unordered_map, std::unordered_multimap>) {
        return std::is_empty_v<typename T::hasher> && std::is_empty_v<typename T::key_equal>;
    } else {
        return is_one_of<T, std::vector, std::deque, std::list>;
    }
}

template <class T> void refuse()
{
    static_assert(sizeof(T) == 0, "this type cannot travel between ranks without a serialize "
                                  "method of its own; see <fragtune/packing.hpp>");
}

template <class T> struct without_const_key {
    using type = T;
};
template <class Key, class Value> struct without_const_key<std::pair<const Key, Value>> {
    using type = std::pair<Key, Value>;
};

/* With no place to write to, it only measures. */
struct writer {
    unsigned char *start = nullptr;
    std::size_t size = 0;

    template <class... T> void operator()(const T &...values)
    {
        (write(values), ...);
    }

    void copy(const void *bytes, std::size_t count)
    {
        if (start && count > 0) {
            std::memcpy(start + size, bytes, count);
        }
        size += count;
    }

    template <class T> void write(const T &value)
    {
        if constexpr (has<serialize_member, T>) {
            const_cast<T &>(value).serialize(*this);
        } else if constexpr (is_plain<T>::value) {
            copy(&value, sizeof value);
        } else if constexpr (is_tuple<T>) {
            std::apply(*this, value);
        } else if constexpr (is_a<T, std::optional>) {
            value ? (*this)(true, *value) : write(false);
        } else if constexpr (is_contiguous<T>()) {
            write<std::size_t>(value.size());
            copy(value.data(), value.size() * sizeof *value.data());
        } else if constexpr (is_container<T>()) {
            write<std::size_t>(value.size());
            for (const typename T::value_type &element : value) {
                write(element);
            }
        } else {
            refuse<T>();
        }
    }
};

struct reader {
    const unsigned char *cursor;
    std::size_t left;

    template <class... T> void operator()(T &...values)
    {
        (read(values), ...);
    }

    void expect(bool fits) const
    {
        if (!fits) {
            throw std::length_error("it was sent as another type than it is read as");
        }
    }

    std::size_t take_count()
    {
        auto count = take<std::size_t>();
        expect(count <= left);
        return count;
    }

    void copy(void *bytes, std::size_t count)
    {
        expect(count <= left);
        left -= count;
        if (count > 0) {
            std::memcpy(bytes, cursor, count);
        }
        cursor += count;
    }

    template <class T> T take()
    {
        T value{};
        read(value);
        return value;
    }

    template <class T> void read(T &value)
    {
        if constexpr (has<serialize_member, T>) {
            value.serialize(*this);
        } else if constexpr (is_plain<T>::value) {
            copy(&value, sizeof value);
        } else if constexpr (is_tuple<T>) {
            std::apply(*this, value);
        } else if constexpr (is_a<T, std::optional>) {
            value = take<bool>() ? T(take<typename T::value_type>()) : T();
        } else if constexpr (is_contiguous<T>()) {
            value.resize(take_count());
            copy(value.data(), value.size() * sizeof *value.data());
        } else if constexpr (is_container<T>()) {
            value.clear();
            for (auto count = take_count(); count > 0; count--) {
                value.insert(value.end(),
                             take<typename without_const_key<typename T::value_type>::type>());
            }
        } else {
            refuse<T>();
        }
    }
};

template <class T> T read_all(const void *bytes, std::size_t size)
{
    reader input{static_cast<const unsigned char *>(bytes), size};
    T value = input.take<T>();
    input.expect(input.left == 0);
    return value;
}

/* Returns the packed size, and writes to `bytes` unless that is null. */
template <class Iterator> std::size_t pack(Iterator first, std::size_t count, void *bytes = nullptr)
{
    writer output{static_cast<unsigned char *>(bytes)};
    for (; count > 0; --count, ++first) {
        output.write<typename std::iterator_traits<Iterator>::value_type>(*first);
    }
    return output.size;
}
} // namespace detail
} // namespace fragtune

#endif
