#include "runtime/mpi/blocks/kernel.h"

#include <inttypes.h>

#include "runtime/mpi/blocks/record.h"

void ft_kernel_begin(fragtune_blocks *set, ft_kernel_pass *pass, const ft_block *block)
{
    ft_forget_kernel_failure();
    set->caller = FT_IN_KERNEL;
    set->running_id = block->state.id;
    set->running_data = block->data;
    set->has_removed_itself = false;
    set->serial_before_kernel = set->table.last_serial;
    ft_record_kernel_begin(set, pass->name, block->state.id, pass->site);
}

void ft_kernel_end(fragtune_blocks *set, ft_kernel_pass *pass)
{
    ft_record_kernel_end(set, pass->site);
    if (set->has_removed_itself) {
        ft_set_destroy_data(set, set->running_data);
    }
    set->caller = FT_IN_PROGRAM;
    int64_t now_ns = ft_clock_ns();
    int64_t elapsed_ns = now_ns - pass->clock_ns;
    pass->clock_ns = now_ns;
    ft_block *block = ft_blocks_find(&set->table, set->running_id);
    if (set->has_removed_itself) {
        set->running_block.step_ns += elapsed_ns;
        if (!ft_blocks_bequeath(&set->table, set->serial_before_kernel, &set->running_block)) {
            set->step.unclaimed_ns += set->running_block.step_ns;
        }
    } else if (block) {
        block->step_ns += elapsed_ns;
    }
    set->step.kernel_ns += elapsed_ns;
    set->totals->kernel_ns += elapsed_ns;
}

static int run_kernels(fragtune_blocks *set, ft_kernel_pass *pass, fragtune_block_kernel kernel,
                       void *context)
{
    uint64_t last_serial = set->table.last_serial;
    for (size_t i = 0; i < set->visits.count; i++) {
        int64_t id = set->visits.items[i];
        const ft_block *block = ft_blocks_find(&set->table, id);
        if (!block || block->serial > last_serial) {
            continue;
        }
        ft_kernel_begin(set, pass, block);
        int result = kernel(id, block->data, context);
        int status = ft_set_check_callback(set, pass->name, id);
        ft_kernel_end(set, pass);
        set->totals->fragments++;
        if (status != FRAGTUNE_OK) {
            return status;
        }
        if (result != 0) {
            return ft_set_fail(set, FRAGTUNE_ERROR_KERNEL, "%s returned %d for block %" PRId64,
                               pass->name, result, id);
        }
    }
    return FRAGTUNE_OK;
}

int fragtune_blocks_each(fragtune_blocks *blocks, const char *name, fragtune_block_kernel kernel,
                         void *context)
{
    int status = ft_set_check(blocks, __func__, FT_IN_PROGRAM);
    if (status != FRAGTUNE_OK) {
        return status;
    }
    if (!kernel || !name || !*name) {
        return ft_set_fail(blocks, FRAGTUNE_ERROR_USAGE, "%s needs a name and a kernel", __func__);
    }
    /* A kernel may add and remove blocks, so their ids are listed first. */
    ft_block_table *table = &blocks->table;
    ft_blocks_tidy(table);
    if (ft_array_reserve(&blocks->visits, table->blocks.count) != 0) {
        return ft_set_fail_memory(blocks, "the list of blocks");
    }
    blocks->visits.count = table->blocks.count;
    for (size_t i = 0; i < table->blocks.count; i++) {
        blocks->visits.items[i] = table->blocks.items[i].state.id;
    }
    ft_kernel_pass pass = {name, __builtin_return_address(0), ft_clock_ns()};
    if (!blocks->has_run_kernels && blocks->step.number == 0) {
        /* All before this was the program's start-up. */
        blocks->step = (ft_block_step){.start_ns = pass.clock_ns};
    }
    blocks->has_run_kernels = true;
    return run_kernels(blocks, &pass, kernel, context);
}
