/*
 * Which C++ types can travel between ranks, and how. <fragtune/fragtune.hpp> includes this.
 *
 * Numbers, enums and structs of them travel as they are. So do vectors, strings, lists, sets, maps,
 * pairs, tuples and optionals of anything that travels. Any other class lists its members:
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
#include <iterator>
#include <optional>
#include <stdexcept>
#include <tuple>
#include <type_traits>
#include <utility>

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
template <class T> using tuple_members = decltype(std::tuple_size<T>::value);
template <class T>
using optional_value = std::enable_if_t<std::is_same_v<T, std::optional<typename T::value_type>>>;
template <class T>
using insertion = decltype(std::declval<T &>().insert(std::declval<T &>().end(),
                                                      std::declval<typename T::value_type>()));
template <class T>
using plain_storage =
    std::enable_if_t<is_plain<typename T::value_type>::value,
                     decltype(std::declval<T &>().resize(0), std::declval<T &>().data())>;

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
        } else if constexpr (has<tuple_members, T>) {
            std::apply(*this, value);
        } else if constexpr (has<optional_value, T>) {
            value ? (*this)(true, *value) : write(false);
        } else if constexpr (has<plain_storage, T>) {
            write<std::size_t>(value.size());
            copy(value.data(), value.size() * sizeof *value.data());
        } else if constexpr (has<insertion, T>) {
            write<std::size_t>(value.size());
            for (const typename T::value_type &element : value) {
                write(element);
            }
        } else {
            static_assert(sizeof(T) == 0, "this type cannot travel between ranks, as it may hold a "
                                          "pointer; see <fragtune/packing.hpp>");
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
        } else if constexpr (has<tuple_members, T>) {
            std::apply(*this, value);
        } else if constexpr (has<optional_value, T>) {
            value = take<bool>() ? T(take<typename T::value_type>()) : T();
        } else if constexpr (has<plain_storage, T>) {
            value.resize(take_count());
            copy(value.data(), value.size() * sizeof *value.data());
        } else if constexpr (has<insertion, T>) {
            value.clear();
            for (auto count = take_count(); count > 0; count--) {
                value.insert(value.end(),
                             take<typename without_const_key<typename T::value_type>::type>());
            }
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
