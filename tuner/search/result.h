/* A finished search as a settings file, as text and as JSON. */
#ifndef FRAGTUNE_TUNER_SEARCH_RESULT_H
#define FRAGTUNE_TUNER_SEARCH_RESULT_H

#include "tuner/search/search.h"

/* Replaces the file, whole or not at all, with what `fragtune run` applies. */
int ft_search_save(const ft_search *search, const ft_search_options *options, const char *path,
                   ft_error *error);

/* `path` is that of the settings file. */
void ft_search_print(FILE *stream, const ft_search *search, const ft_search_options *options,
                     const char *path);

/* NULL when out of memory. */
json_object *ft_search_json(const ft_search *search, const ft_search_options *options);

#endif
