#include "tuner/batch/schedule/tile_forest.h"

#include <string.h>

static void add_root(ft_forest *self, int index)
{
    self->blocks[index].parent = FT_NO_BLOCK;
    self->blocks[index].start = 0;
    self->roots[self->root_count++] = self->fresh[self->fresh_count++] = (int16_t)index;
}

static void remove_root(ft_forest *self, int index)
{
    int place = --self->root_count;
    while (self->roots[place] != index) {
        place--;
    }
    self->roots[place] = self->roots[self->root_count];
}

void ft_forest_plant(ft_forest *forest, int32_t procs, int32_t ticks)
{
    int job = forest->root_count;
    forest->blocks[job] = (ft_tile_block){{procs, ticks}, .first_part = FT_NO_BLOCK};
    forest->spares[forest->spare_count++] = (int16_t)(forest->job_count + job);
    add_root(forest, job);
}

bool ft_forest_can_join(const ft_forest *forest, const ft_tile_join *join)
{
    for (int i = 0; i < join->count; i++) {
        for (int index = join->parts[i]; index != FT_NO_BLOCK;
             index = forest->blocks[index].parent) {
            for (int other = 0; other < join->count; other++) {
                if (other != i && join->parts[other] == index) {
                    return false;
                }
            }
        }
    }
    return true;
}

static void make_root(ft_forest *self, int index)
{
    int16_t parent = self->blocks[index].parent;
    if (parent == FT_NO_BLOCK) {
        return;
    }
    make_root(self, parent);
    remove_root(self, parent);
    ft_tile_block *broken = &self->blocks[parent];
    for (int part = broken->first_part; part != FT_NO_BLOCK; part = self->blocks[part].next_part) {
        add_root(self, part);
    }
    self->gain -= broken->gain;
    *broken = (ft_tile_block){0};
    self->spares[self->spare_count++] = parent;
}

void ft_forest_join(ft_forest *forest, const ft_tile_join *join)
{
    for (int i = 0; i < join->count; i++) {
        make_root(forest, join->parts[i]);
    }
    int16_t index = forest->spares[--forest->spare_count];
    ft_tile_block *made = &forest->blocks[index];
    *made = (ft_tile_block){
        {join->sides[0], join->sides[1]}, .gain = (int16_t)join->gain, .first_part = FT_NO_BLOCK};
    for (int i = 0; i < join->count; i++) {
        ft_tile_block *part = &forest->blocks[join->parts[i]];
        remove_root(forest, join->parts[i]);
        part->parent = index;
        part->start = join->starts[i];
        part->next_part = made->first_part;
        made->first_part = (int16_t)join->parts[i];
    }
    forest->gain += made->gain;
    add_root(forest, index);
}

int ft_forest_next_fresh(ft_forest *forest)
{
    while (forest->fresh_count > 0) {
        int index = forest->fresh[--forest->fresh_count];
        if (forest->blocks[index].parent == FT_NO_BLOCK) {
            return index;
        }
    }
    return FT_NO_BLOCK;
}

void ft_forest_copy(ft_forest *copy, const ft_forest *forest)
{
    copy->job_count = forest->job_count;
    copy->gain = forest->gain;
    copy->root_count = forest->root_count;
    copy->spare_count = forest->spare_count;
    copy->fresh_count = 0;
    memcpy(copy->roots, forest->roots, (size_t)forest->root_count * sizeof *copy->roots);
    memcpy(copy->spares, forest->spares, (size_t)forest->spare_count * sizeof *copy->spares);
    memcpy(copy->blocks, forest->blocks, 2 * (size_t)forest->job_count * sizeof *copy->blocks);
}

int64_t ft_forest_start_of(const ft_forest *forest, int job)
{
    int64_t start = 0;
    for (int index = job; index != FT_NO_BLOCK; index = forest->blocks[index].parent) {
        start += forest->blocks[index].start;
    }
    return start;
}
