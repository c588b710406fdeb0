/* One fragment's story: where it came from, what it read, and why it started no sooner. */
#ifndef FRAGTUNE_ANALYZER_BROWSE_STORY_H
#define FRAGTUNE_ANALYZER_BROWSE_STORY_H

#include "analyzer/browse/stretch.h"

/* Where and when a fragment ran. */
typedef struct ft_fragment_spot {
    const ft_summary_group *group; /* NULL if there is no such fragment */
    uint64_t label;
    uint32_t rank;
    uint32_t thread;
    int64_t start_ns;
    int64_t end_ns;
} ft_fragment_spot;

typedef struct ft_story_input {
    char name[FT_BROWSE_TEXT_CAPACITY];
    uint32_t data;
    uint64_t bytes;
    uint32_t origin_rank;
    ft_fragment_spot producer; /* none if the program put it */
    int64_t written_ns;
    int64_t present_ns; /* on the fragment's rank; written_ns if no transfer of it is on record */
} ft_story_input;

/* The last thing that a fragment needed before it was ready. */
typedef enum ft_last_need {
    FT_NEED_SPAWN,
    FT_NEED_INPUT,  /* inputs[0] */
    FT_NEED_ARRIVAL /* its own journey from another rank */
} ft_last_need;

enum {
    FT_STORY_MAX_INPUTS = 32
};

typedef struct ft_story {
    ft_fragment_spot spot;
    char name[FT_BROWSE_TEXT_CAPACITY]; /* an imported task's */
    int64_t duration_ns;
    int64_t phase; /* as users see it */
    uint32_t birth_rank;
    uint64_t migrations;
    uint64_t first_item; /* of a map's batch */
    uint64_t item_count;
    bool pinned;
    bool critical;
    ft_fragment_spot spawner; /* none if the program spawned it */
    int64_t spawned_ns;
    int64_t ready_ns; /* from then until its start, it stood in its rank's queue */
    ft_last_need last_need;

    uint64_t input_count;
    double input_bytes;
    uint64_t output_count;
    double output_bytes;
    ft_story_input inputs[FT_STORY_MAX_INPUTS]; /* the last to be present first */
    size_t listed_inputs;
} ft_story;

int ft_story_read(const ft_browser *browser, uint32_t fragment, ft_story *story, ft_error *error);

#endif
