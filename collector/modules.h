/* The executable and the libraries that are loaded, by address. */
#ifndef FRAGTUNE_COLLECTOR_MODULES_H
#define FRAGTUNE_COLLECTOR_MODULES_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    FT_MOST_BUILD_ID_BYTES = 64
};

/* A file that has been loaded, once or more. It is never freed. */
typedef struct ft_module {
    char *path;
    char build_id[2 * FT_MOST_BUILD_ID_BYTES + 1]; /* in hex, or "" */
    uint32_t path_name;                            /* these two are for definitions.c */
    uint32_t build_id_name;
} ft_module;

/* Grows when a library is unloaded, after which an address may mean other code. */
extern _Atomic uint32_t ft_modules_generation;

/* With `asks_loader`, a library's frames can be walked from the instant that it is loaded, if glibc
 * is 2.35 or later. Otherwise that begins with the next refresh. False if memory is short. */
bool ft_modules_start(bool asks_loader);

/* Under the collector's lock: catches up with the loader. It is quick if nothing has changed. */
void ft_modules_refresh(void);

/* Under the lock: the module that a return address leads into, or NULL. `offset` gets the address
 * as the ELF file numbers it. */
ft_module *ft_modules_find(uintptr_t address, uint64_t *offset);

/* The .eh_frame_hdr of the module at an address, or NULL. Call it under the lock, or between the
 * next two. */
const uint8_t *ft_modules_unwind_index(uintptr_t address);

/* For a signal handler. The first is false while the modules change;
 * else the second must follow. */
bool ft_modules_try_hold(void);
void ft_modules_release(void);

/* These bracket the unloading of a library. The first waits for the handlers that hold the list. */
void ft_modules_begin_change(void);
void ft_modules_end_change(void);

#endif
