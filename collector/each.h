/* FT_EACH(F, a, b, c) is F(a, 2), F(b, 1), F(c, 0): each of up to 13 items,
 * with how many follow. */
#ifndef FRAGTUNE_COLLECTOR_EACH_H
#define FRAGTUNE_COLLECTOR_EACH_H

#define FT_EACH(F, ...) FT_EACH_JOIN(FT_EACH_, FT_EACH_COUNT(__VA_ARGS__))(F, __VA_ARGS__)
#define FT_EACH_COUNT(...) FT_EACH_PICK(__VA_ARGS__, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)

#define FT_EACH_PICK(a, b, c, d, e, f, g, h, i, j, k, l, m, count, ...) count
#define FT_EACH_JOIN(left, right) FT_EACH_PASTE(left, right)
#define FT_EACH_PASTE(left, right) left##right

#define FT_EACH_1(F, item) F(item, 0)
#define FT_EACH_2(F, item, ...) F(item, 1), FT_EACH_1(F, __VA_ARGS__)
#define FT_EACH_3(F, item, ...) F(item, 2), FT_EACH_2(F, __VA_ARGS__)
#define FT_EACH_4(F, item, ...) F(item, 3), FT_EACH_3(F, __VA_ARGS__)
#define FT_EACH_5(F, item, ...) F(item, 4), FT_EACH_4(F, __VA_ARGS__)
#define FT_EACH_6(F, item, ...) F(item, 5), FT_EACH_5(F, __VA_ARGS__)
#define FT_EACH_7(F, item, ...) F(item, 6), FT_EACH_6(F, __VA_ARGS__)
#define FT_EACH_8(F, item, ...) F(item, 7), FT_EACH_7(F, __VA_ARGS__)
#define FT_EACH_9(F, item, ...) F(item, 8), FT_EACH_8(F, __VA_ARGS__)
#define FT_EACH_10(F, item, ...) F(item, 9), FT_EACH_9(F, __VA_ARGS__)
#define FT_EACH_11(F, item, ...) F(item, 10), FT_EACH_10(F, __VA_ARGS__)
#define FT_EACH_12(F, item, ...) F(item, 11), FT_EACH_11(F, __VA_ARGS__)
#define FT_EACH_13(F, item, ...) F(item, 12), FT_EACH_12(F, __VA_ARGS__)

#endif
