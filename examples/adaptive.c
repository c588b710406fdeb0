/*
 * Adaptive integration of sin(1/x), whose graph nobody knows beforehand: an interval over which
 * the function swings too often is halved, by a fragment that spawns fragments. I[n] is the
 * integral over node n of the tree, whose halves are the nodes 2n and 2n+1.
 *
 *     split: spawns both halves and their sum
 *     integrate: -> I[n]        sum: I[2n], I[2n+1] -> I[n]
 */
#include "example.h"

#include <math.h>

typedef struct {
    int swings; /* of the function over the whole range, in radians */
    int points; /* of the midpoint rule, in each interval that is not split */
} problem;

typedef struct {
    int64_t node;
    double from;
    double to;
} interval;

static bool is_smooth(interval range)
{
    return 1 / range.from - 1 / range.to <= 1;
}

static interval half_of(interval range, int side)
{
    double middle = (range.from + range.to) / 2;
    return (interval){2 * range.node + side, side ? middle : range.from, side ? range.to : middle};
}

static double midpoint_rule(const problem *task, interval range)
{
    double width = (range.to - range.from) / task->points;
    double total = 0;
    for (int i = 0; i < task->points; i++) {
        total += sin(1 / (range.from + (i + 0.5) * width));
    }
    return total * width;
}

static fragtune_data integral_over(interval range)
{
    return (fragtune_data){FRAGTUNE_NAME("I", range.node), .reads = 1};
}

static int spawn_interval(fragtune_runtime *runtime, interval range)
{
    fragtune_data integral = integral_over(range);
    bool smooth = is_smooth(range);
    return fragtune_spawn(runtime, &(fragtune_fragment){.kernel = smooth ? "integrate" : "split",
                                                        .arguments = &range,
                                                        .argument_size = sizeof range,
                                                        .outputs = &integral,
                                                        .output_count = smooth ? 1 : 0});
}

static int write_number(fragtune_call *call, double number)
{
    double *output = fragtune_output(call, 0, sizeof *output);
    if (!output) {
        return 1;
    }
    *output = number;
    return 0;
}

static int integrate(fragtune_call *call, void *context)
{
    const interval *range = fragtune_arguments(call, NULL);
    return write_number(call, midpoint_rule(context, *range));
}

static int sum(fragtune_call *call, void *context)
{
    (void)context;
    const double *left = fragtune_input(call, 0, NULL);
    const double *right = fragtune_input(call, 1, NULL);
    return write_number(call, *left + *right);
}

static int split(fragtune_call *call, void *context)
{
    (void)context;
    fragtune_runtime *runtime = fragtune_call_runtime(call);
    const interval *range = fragtune_arguments(call, NULL);
    fragtune_data halves[2];
    for (int side = 0; side < 2; side++) {
        spawn_interval(runtime, half_of(*range, side));
        halves[side] = integral_over(half_of(*range, side));
    }
    fragtune_data whole = integral_over(*range);
    return fragtune_spawn(runtime, &(fragtune_fragment){.kernel = "sum",
                                                        .inputs = halves,
                                                        .input_count = 2,
                                                        .outputs = &whole,
                                                        .output_count = 1});
}

static double integrate_serially(const problem *task, interval range)
{
    if (is_smooth(range)) {
        return midpoint_rule(task, range);
    }
    double left = integrate_serially(task, half_of(range, 0));
    return left + integrate_serially(task, half_of(range, 1));
}

int main(int argc, char **argv)
{
    problem task = {.swings = 500, .points = 20000};
    const example_flag flags[] = {
        {"--swings", "integrate from 1/(N+1) to 1, in about 1.4 N pieces", &task.swings, 1000000},
        {"--points", "points in each piece", &task.points, 1000000000},
        {0}};
    example self = {.name = "adaptive",
                    .summary = "Adaptive integration by fragments that spawn fragments.",
                    .flags = flags};
    example_start(&self, argc, argv);
    fragtune_register(self.runtime, "split", split, NULL);
    fragtune_register(self.runtime, "integrate", integrate, &task);
    fragtune_register(self.runtime, "sum", sum, NULL);

    interval whole = {.node = 1, .from = 1.0 / (task.swings + 1), .to = 1};
    double integral = 0;
    example_start_clock(&self);
    if (self.rank == 0) {
        fragtune_data root = integral_over(whole);
        spawn_interval(self.runtime, whole);
        fragtune_fetch(self.runtime, &root, &integral, sizeof integral, NULL);
    }
    example_require(&self, fragtune_wait(self.runtime));
    example_stop_clock(&self);
    example_stop(&self);

    double serial = self.check ? integrate_serially(&task, whole) : 0;
    return example_report(&self, &integral, &serial, sizeof integral);
}
