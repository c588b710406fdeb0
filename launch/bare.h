/* What the rank agent needs of a C library, as it may have none (FRAGTUNE_BARE). */
#ifndef FRAGTUNE_LAUNCH_BARE_H
#define FRAGTUNE_LAUNCH_BARE_H

#include <errno.h>
#include <stddef.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A system call. A failure gives the negated errno. */
static inline long ft_system_call(long number, long first, long second, long third, long fourth)
{
#if !defined(FRAGTUNE_BARE)
    long result = number == SYS_clone ? fork() : syscall(number, first, second, third, fourth);
    return result < 0 ? -errno : result;
#elif defined(__x86_64__)
    register long r10 __asm__("r10") = fourth;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third), "r"(r10)
                     : "rcx", "r11", "memory");
    return number;
#elif defined(__aarch64__)
    register long x8 __asm__("x8") = number;
    register long x0 __asm__("x0") = first;
    register long x1 __asm__("x1") = second;
    register long x2 __asm__("x2") = third;
    register long x3 __asm__("x3") = fourth;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3) : "memory");
    return x0;
#else
#error "system calls without a C library are not written for this processor"
#endif
}

/* Assembly that calls `function` with the first stack: argc, argv and the environment. */
#ifdef __x86_64__
#define FT_BARE_ENTRY(function) "mov %rsp, %rdi\ncall " function
#else
#define FT_BARE_ENTRY(function) "mov x0, sp\nbl " function
#endif

/* The length of the text before the first `mark`, or of all of it. */
static inline size_t ft_span(const char *text, char mark)
{
    size_t length = 0;
    while (text[length] && text[length] != mark) {
        length++;
    }
    return length;
}

/* What follows `start` in the text, or NULL if that starts otherwise. */
static inline const char *ft_after(const char *text, const char *start)
{
    for (; *start; start++, text++) {
        if (*text != *start) {
            return NULL;
        }
    }
    return text;
}

static inline int ft_is_same(const char *left, const char *right)
{
    const char *rest = ft_after(left, right);
    return rest && !*rest;
}

#endif
