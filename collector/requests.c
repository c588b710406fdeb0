#include "collector/requests.h"

#include "common/array.h"
#include "common/id_map.h"

_Atomic uint64_t ft_request_serial;

static FT_ARRAY(ft_request) entries;
static size_t first_free;
static ft_id_map newest_by_handle;

void ft_request_add(ft_handle handle, const ft_trace_operation *start,
                    ft_communicator *communicator, bool persistent)
{
    if (first_free == 0) {
        if (ft_array_push(&entries, (ft_request){0}) != 0) {
            return;
        }
        first_free = entries.count;
    }
    size_t position = first_free;
    uint64_t *newest = ft_id_map_find(&newest_by_handle, handle);
    size_t older = newest != NULL ? *newest : 0;
    uint32_t older_count = older != 0 ? entries.items[older - 1].older_count + 1 : 0;
    if (newest != NULL) {
        *newest = position;
    } else if (ft_id_map_put(&newest_by_handle, handle, position) != 0) {
        return;
    }
    uint64_t serial = atomic_load_explicit(&ft_request_serial, memory_order_relaxed) + 1;
    atomic_store_explicit(&ft_request_serial, serial, memory_order_relaxed);
    first_free = entries.items[position - 1].older;
    entries.items[position - 1] =
        (ft_request){*start, communicator, persistent, false, false, older_count, serial, older};
    communicator->reference_count++;
    if (older_count == FT_MAX_ENTRIES_PER_HANDLE) {
        entries.items[position - 1].older_count--;
        ft_request_remove(handle, &entries.items[older - 1]);
    }
}

ft_request *ft_request_find(ft_handle handle, uint64_t newest_serial)
{
    const uint64_t *newest = ft_id_map_find(&newest_by_handle, handle);
    size_t position = newest != NULL ? *newest : 0;
    while (position != 0 && entries.items[position - 1].serial > newest_serial) {
        position = entries.items[position - 1].older;
    }
    return position != 0 ? &entries.items[position - 1] : NULL;
}

void ft_request_remove(ft_handle handle, ft_request *request)
{
    size_t position = (size_t)(request - entries.items) + 1;
    uint64_t *newest = ft_id_map_find(&newest_by_handle, handle);
    if (*newest != position) {
        ft_request *newer = &entries.items[*newest - 1];
        while (newer->older != position) {
            newer = &entries.items[newer->older - 1];
        }
        newer->older = request->older;
    } else if (request->older != 0) {
        *newest = request->older;
    } else {
        ft_id_map_remove(&newest_by_handle, handle);
    }
    ft_communicator_release(request->communicator);
    request->older = first_free;
    first_free = position;
}
