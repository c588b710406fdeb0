#include "analyzer/merge/side_stage.h"

static void *run_stage(void *context)
{
    ft_side_stage *stage = context;
    if (!stage->copy.failed) {
        stage->run(&stage->copy, stage->context);
    }
    return NULL;
}

void ft_side_stage_start(ft_side_stage *stage, const ft_recording *recording)
{
    stage->copy = *recording;
    stage->copy.progress = NULL;
    stage->has_thread = pthread_create(&stage->thread, NULL, run_stage, stage) == 0;
    if (!stage->has_thread) {
        run_stage(stage);
    }
}

void ft_side_stage_finish(ft_side_stage *stage, ft_recording *recording)
{
    if (stage->has_thread) {
        pthread_join(stage->thread, NULL);
    }
    recording->failed |= stage->copy.failed;
}
