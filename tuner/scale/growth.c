#include "tuner/scale/growth.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>

enum {
    MOST_TERMS = 4
};

/* The odds that a part of a program has a term, before any is measured: usual, or rare. */
#define USUAL 0.3
#define RARE 0.03

static const struct {
    const char *name;
    double odds;
} TERMS[FT_GROWTH_TERMS] = {
    [FT_TERM_DIVIDED] = {"1/p", 1},           [FT_TERM_SURFACE] = {"p^-2/3", USUAL},
    [FT_TERM_EDGE] = {"p^-1/2", USUAL},       [FT_TERM_CONSTANT] = {"constant", 1},
    [FT_TERM_IDLE] = {"1-1/p", USUAL},        [FT_TERM_TREE] = {"log p", USUAL},
    [FT_TERM_ROOT] = {"p^1/2", RARE},         [FT_TERM_LINEAR] = {"p", RARE},
    [FT_TERM_SQUARE] = {"p^2", (RARE * RARE)}};

static void evaluate_terms(double ranks, double values[static FT_GROWTH_TERMS])
{
    values[FT_TERM_DIVIDED] = 1 / ranks;
    values[FT_TERM_SURFACE] = 1 / cbrt(ranks * ranks);
    values[FT_TERM_EDGE] = 1 / sqrt(ranks);
    values[FT_TERM_CONSTANT] = 1;
    values[FT_TERM_IDLE] = 1 - 1 / ranks;
    values[FT_TERM_TREE] = log2(ranks);
    values[FT_TERM_ROOT] = sqrt(ranks) - 1;
    values[FT_TERM_LINEAR] = ranks - 1;
    values[FT_TERM_SQUARE] = ranks * ranks - 1;
}

double ft_growth_at(const ft_growth_law *law, double ranks)
{
    double values[FT_GROWTH_TERMS];
    evaluate_terms(ranks, values);
    double time_s = 0;
    for (size_t term = 0; term < FT_GROWTH_TERMS; term++) {
        time_s += law->factors_s[term] * values[term];
    }
    return time_s;
}

void ft_growth_add(ft_growth_law *sum, const ft_growth_law *law)
{
    for (size_t term = 0; term < FT_GROWTH_TERMS; term++) {
        sum->factors_s[term] += law->factors_s[term];
    }
}

/* The weighted sums of products of all terms and, last, the times. */
typedef struct {
    double sums[FT_GROWTH_TERMS + 1][FT_GROWTH_TERMS + 1];
} moments;

static moments take_moments(const ft_growth_point *points, size_t count)
{
    moments all = {0};
    for (const ft_growth_point *point = points; point < points + count; point++) {
        double values[FT_GROWTH_TERMS + 1];
        evaluate_terms(point->ranks, values);
        values[FT_GROWTH_TERMS] = point->time_s;
        for (size_t row = 0; row <= FT_GROWTH_TERMS; row++) {
            for (size_t column = 0; column <= FT_GROWTH_TERMS; column++) {
                all.sums[row][column] +=
                    values[row] * values[column] / (point->doubt_s * point->doubt_s);
            }
        }
    }
    return all;
}

/* Least squares over the terms in `chosen`, by elimination. Returns the squared misfit, or NAN if
 * the terms cannot be told apart or one comes out negative. */
static double solve(const moments *given, unsigned chosen, ft_growth_law *law)
{
    moments work = *given;
    for (size_t pivot = 0; pivot < FT_GROWTH_TERMS; pivot++) {
        if (!(chosen >> pivot & 1)) {
            continue;
        }
        if (!(work.sums[pivot][pivot] > 1e-10 * given->sums[pivot][pivot])) {
            return NAN;
        }
        for (size_t row = 0; row <= FT_GROWTH_TERMS; row++) {
            const double ratio = row == pivot ? 0 : work.sums[row][pivot] / work.sums[pivot][pivot];
            for (size_t column = 0; column <= FT_GROWTH_TERMS; column++) {
                work.sums[row][column] -= ratio * work.sums[pivot][column];
            }
        }
    }
    for (size_t term = 0; term < FT_GROWTH_TERMS; term++) {
        law->factors_s[term] =
            chosen >> term & 1 ? work.sums[term][FT_GROWTH_TERMS] / work.sums[term][term] : 0;
        if (law->factors_s[term] < 0) {
            return NAN;
        }
    }
    return fmax(work.sums[FT_GROWTH_TERMS][FT_GROWTH_TERMS], 0);
}

void ft_growth_fit_points(ft_growth_fit *fit, const ft_growth_point *points, size_t count,
                          ft_growth_term terms)
{
    const moments all = take_moments(points, count);
    double misfits[FT_GROWTH_LAWS] = {0};
    double least = INFINITY;
    fit->count = fit->best = 0;
    for (unsigned chosen = 0; chosen < 1U << terms; chosen++) {
        const double misfit = __builtin_popcount(chosen) <= MOST_TERMS
                                  ? solve(&all, chosen, &fit->laws[fit->count])
                                  : NAN;
        if (isnan(misfit)) {
            continue;
        }
        fit->weights[fit->count] = 1;
        for (size_t term = 0; term < FT_GROWTH_TERMS; term++) {
            fit->weights[fit->count] *= chosen >> term & 1 ? TERMS[term].odds / 4 : 1;
        }
        misfits[fit->count++] = misfit;
        least = fmin(least, misfit);
    }
    /* If even the closest law misses, the measurements are that much less sure than was thought. */
    const double variance = fmax(least, 1);
    double sum = 0;
    for (size_t law = 0; law < fit->count; law++) {
        fit->weights[law] *= exp((least - misfits[law]) / variance / 2);
        sum += fit->weights[law];
        fit->best = fit->weights[law] > fit->weights[fit->best] ? law : fit->best;
    }
    for (size_t law = 0; law < fit->count; law++) {
        fit->weights[law] /= sum;
    }
}

const ft_growth_law *ft_growth_draw(const ft_growth_fit *fit, ft_random *random)
{
    double left = ft_random_unit(random);
    size_t law = 0;
    for (; law + 1 < fit->count && left >= fit->weights[law]; law++) {
        left -= fit->weights[law];
    }
    return &fit->laws[law];
}

const char *ft_growth_describe(const ft_growth_law *law, double ranks, char *text, size_t size)
{
    double values[FT_GROWTH_TERMS];
    evaluate_terms(ranks, values);
    size_t used = 0;
    snprintf(text, size, "none");
    for (size_t term = 0; term < FT_GROWTH_TERMS && used < size; term++) {
        if (20 * law->factors_s[term] * values[term] > ft_growth_at(law, ranks)) {
            used += (size_t)snprintf(text + used, size - used, "%s%s", used > 0 ? " + " : "",
                                     TERMS[term].name);
        }
    }
    return text;
}
