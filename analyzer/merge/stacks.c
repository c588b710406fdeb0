/* Gives call sites and stack frames their functions and lines. A traced frame becomes one named
 * frame for its function, and one more for each function that was inlined there. */
#include "analyzer/merge/stages.h"

#include <stdio.h>
#include <string.h>

#include "analyzer/symbols/symbols.h"
#include "common/hash.h"
#include "common/text.h"

typedef struct {
    uint32_t function;
    uint32_t location;
    bool uses_files;
    bool is_last; /* of its address: the innermost */
} named_place;

typedef struct {
    ft_recording *recording;
    ft_symbols *symbols;
    ft_id_map first_places; /* by address, which many frames share */
    FT_ARRAY(named_place) places;
    ft_id_map paths;
    bool *is_under_python; /* by traced frame */
} namer;

static void note_mismatch(ft_recording *recording, const ft_place *place, uint32_t module)
{
    if (place->is_first_mismatch) {
        ft_recording_note(recording,
                          "%s has changed or gone since the run, so its code has no names.",
                          ft_text_of(recording, module));
    }
}

static bool is_file_function(const char *name)
{
    name += strspn(name, "_");
    for (const char *const *prefix = (const char *const[]){"GI_", "libc_", "IO_", "new_", NULL};
         *prefix; prefix++) {
        name += strncmp(name, *prefix, strlen(*prefix)) == 0 ? strlen(*prefix) : 0;
        name += strspn(name, "_");
    }
    return ft_text_is_one_of(
        name, "write pwrite pwrite64 writev read pread pread64 readv fsync fdatasync sync open "
              "open64 openat close fopen fopen64 fclose fflush fwrite fread fprintf fputs fgets "
              "fscanf rename unlink ftruncate ftruncate64 gfortran_st_write gfortran_st_write_done "
              "gfortran_st_read gfortran_transfer_array_write");
}

static void add_place(namer *state, const char *function, const char *declaration,
                      const char *location, bool is_system)
{
    ft_recording *recording = state->recording;
    const ft_source_function named = {
        ft_recording_text(recording, function[0] ? function : declaration),
        ft_recording_text(recording, declaration), is_system};
    const ft_source_function *found =
        ft_keyed_at(&recording->functions, ft_pair_key(named.name, named.location), named);
    recording->failed |= !found;
    ft_recording_push(recording, &state->places,
                      (named_place){found ? (uint32_t)(found - recording->functions.items) : 0,
                                    ft_recording_text(recording, location),
                                    is_system && is_file_function(function), false});
}

static void look_up(namer *state, const ft_traced_frame *frame, bool is_under_python)
{
    ft_recording *recording = state->recording;
    const char *module = ft_text_of(recording, frame->module);
    if (frame->module == 0) {
        add_place(state,
                  frame->offset == FT_FRAME_UNKNOWN_CALLERS ? "(unknown callers)"
                                                            : "(unknown code)",
                  "", "", true);
    } else if (frame->python_function != 0) {
        const char *slash = strrchr(module, '/');
        char line[512];
        snprintf(line, sizeof line, "%.400s:%llu", slash ? slash + 1 : module,
                 (unsigned long long)frame->offset);
        add_place(state, ft_text_of(recording, frame->python_function), slash ? slash + 1 : module,
                  line, ft_is_python_library(module));
    } else {
        ft_place places[FT_MOST_INLINED];
        size_t count = ft_symbols_find_inlined(
            state->symbols, module, ft_text_of(recording, frame->build_id), frame->offset, places);
        note_mismatch(recording, places, frame->module);
        for (const ft_place *place = places; place < places + count; place++) {
            add_place(state, place->function, place->declaration,
                      place->has_line ? place->location : "",
                      place->is_system || (is_under_python && ft_serves_python(module, place)));
        }
    }
    if (!recording->failed) {
        state->places.items[state->places.count - 1].is_last = true;
    }
}

static uint32_t add_frame(namer *state, uint32_t caller, const named_place *place, bool is_openmp)
{
    ft_recording *recording = state->recording;
    const ft_frame outer = recording->frames.items[caller];
    const uint32_t index = (uint32_t)recording->frames.count;
    const bool is_system = recording->functions.items[place->function].is_system;
    const bool has_own =
        caller != 0 &&
        !recording->functions.items[recording->frames.items[outer.own].function].is_system;
    /* The program's own calls of the runtime, as for the time, are work. */
    const char *name = ft_text_of(recording, recording->functions.items[place->function].name);
    const bool may_idle = is_openmp && strncmp(name, "omp_get_", 8) != 0;
    const uint64_t path_key = ft_pair_key(outer.path, place->function);
    const uint64_t *path = ft_id_map_find(&state->paths, path_key);
    const ft_frame frame = {.caller = caller,
                            .function = place->function,
                            .location = place->location,
                            .own = is_system && has_own ? outer.own : index,
                            .path = path ? (uint32_t)*path : index,
                            .is_parallel = may_idle || outer.is_parallel,
                            .is_idle = may_idle || (is_system && outer.is_idle),
                            .uses_files = place->uses_files || (is_system && outer.uses_files)};
    const ft_frame *found = ft_keyed_at(
        &recording->frames,
        ft_hash_combine(ft_hash_mix(ft_pair_key(caller, place->function)), place->location) | 1,
        frame);
    recording->failed |= !found;
    ft_recording_map(recording, &state->paths, path_key, frame.path);
    return found ? (uint32_t)(found - recording->frames.items) : 0;
}

static void name_frame(namer *state, ft_traced_frame *frame)
{
    ft_recording *recording = state->recording;
    const bool is_under_python =
        frame->python_function != 0 || state->is_under_python[frame->caller];
    state->is_under_python[frame - recording->traced_frames.items] = is_under_python;
    const uint64_t key =
        ft_hash_combine(ft_hash_combine(ft_hash_mix(ft_pair_key(frame->module, frame->build_id)),
                                        frame->python_function),
                        frame->offset);
    const uint64_t *known = ft_id_map_find(&state->first_places, key);
    size_t place = known ? (size_t)*known : state->places.count;
    if (!known) {
        ft_recording_map(recording, &state->first_places, key, place);
        look_up(state, frame, is_under_python);
    }
    const bool is_openmp = ft_is_openmp_library(ft_text_of(recording, frame->module));
    frame->named = recording->traced_frames.items[frame->caller].named;
    while (!recording->failed) {
        frame->named = add_frame(state, frame->named, &state->places.items[place], is_openmp);
        if (state->places.items[place++].is_last) {
            break;
        }
    }
}

/* The innermost of the program's own frames from this one outward, or 0. */
static uint32_t own_frame(const ft_recording *recording, uint32_t frame)
{
    const uint32_t own = recording->frames.items[frame].own;
    return own != 0 && !recording->functions.items[recording->frames.items[own].function].is_system
               ? own
               : 0;
}

/* A call from Python is named by its line there, and not by mpi4py's code. */
static void name_site(namer *state, ft_site *site)
{
    ft_recording *recording = state->recording;
    uint32_t caller = site->caller;
    while (caller != 0 && recording->traced_frames.items[caller].python_function == 0 &&
           recording->traced_frames.items[caller].module == site->module) {
        caller = recording->traced_frames.items[caller].caller;
    }
    const ft_traced_frame *python = &recording->traced_frames.items[caller];
    if (python->python_function != 0 && strstr(ft_text_of(recording, site->module), "/mpi4py/")) {
        site->function = python->python_function;
        site->location = recording->frames.items[python->named].location;
        site->caller = python->caller;
    } else if (site->module != 0) {
        ft_place place;
        ft_symbols_find(state->symbols, ft_text_of(recording, site->module),
                        ft_text_of(recording, site->build_id), site->offset, &place);
        site->function = ft_recording_text(recording, place.function);
        site->location = ft_recording_text(recording, place.location);
        note_mismatch(recording, &place, site->module);
    }
}

/* The function of the innermost caller in which two stacks differ,
 * as a text of the first's; or 0. */
static uint32_t differing_caller(const ft_recording *recording, const ft_site *site,
                                 const ft_site *other)
{
    const ft_frame *frames = recording->frames.items;
    uint32_t own = own_frame(recording, recording->traced_frames.items[site->caller].named);
    uint32_t others = own_frame(recording, recording->traced_frames.items[other->caller].named);
    while (own != 0 && others != 0 && frames[own].function == frames[others].function) {
        own = own_frame(recording, frames[own].caller);
        others = own_frame(recording, frames[others].caller);
    }
    return own == 0 ? 0 : recording->functions.items[frames[own].function].name;
}

/* A call in a wrapper has a site for each of its callers, which names must tell apart. */
static void tell_sites_apart(ft_recording *recording)
{
    ft_id_map firsts = {0};
    for (size_t index = 0; index < recording->sites.count && !recording->failed; index++) {
        ft_site *site = &recording->sites.items[index];
        const uint64_t key = ft_pair_key(site->function, site->location);
        const uint64_t *first = ft_id_map_find(&firsts, key);
        if (site->caller != 0 && first) {
            ft_site *other = &recording->sites.items[*first];
            site->context = differing_caller(recording, site, other);
            other->context =
                other->context != 0 ? other->context : differing_caller(recording, other, site);
        } else if (site->caller != 0) {
            ft_recording_map(recording, &firsts, key, index);
        }
    }
    ft_id_map_free(&firsts);
}

void ft_name_places(ft_recording *recording)
{
    namer state = {.recording = recording,
                   .symbols = ft_symbols_create(),
                   .is_under_python = ft_recording_allocate(
                       recording, recording->traced_frames.count, sizeof(bool))};
    recording->failed |= !state.symbols;
    for (size_t index = 1; index < recording->traced_frames.count && !recording->failed; index++) {
        name_frame(&state, &recording->traced_frames.items[index]);
    }
    for (size_t index = 0; index < recording->sites.count && !recording->failed; index++) {
        name_site(&state, &recording->sites.items[index]);
    }
    tell_sites_apart(recording);
    for (size_t index = 0; index < recording->samples.count; index++) {
        ft_sample *sample = &recording->samples.items[index];
        sample->frame = recording->traced_frames.items[sample->frame].named;
    }
    ft_symbols_destroy(state.symbols);
    ft_id_map_free(&state.first_places);
    ft_id_map_free(&state.paths);
    ft_spill_free(&state.places);
    ft_spill_release(state.is_under_python);
}
