/* Hashes that are the same on every rank and in every release. They are not cryptographic. */
#ifndef FRAGTUNE_COMMON_HASH_H
#define FRAGTUNE_COMMON_HASH_H

#include <stddef.h>
#include <stdint.h>

/* The SplitMix64 finalizer: a bijection in which every input bit reaches every output bit. */
static inline uint64_t ft_hash_mix(uint64_t value)
{
    value = (value ^ (value >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ (value >> 27)) * UINT64_C(0x94d049bb133111eb);
    return value ^ (value >> 31);
}

/* Folds one more value into a hash; the order matters. */
static inline uint64_t ft_hash_combine(uint64_t hash, uint64_t value)
{
    return ft_hash_mix(hash * UINT64_C(0x9e3779b97f4a7c15) + value + 1);
}

/* FNV-1a, mixed. */
static inline uint64_t ft_hash_bytes(const void *bytes, size_t size)
{
    const unsigned char *byte = bytes;
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < size; i++) {
        hash = (hash ^ byte[i]) * UINT64_C(0x100000001b3);
    }
    return ft_hash_mix(hash);
}

#endif
