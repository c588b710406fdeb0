#include "tuner/batch/jobs/length.h"

#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#include "common/bounds.h"
#include "common/units.h"
#include "tuner/batch/jobs/job_list.h"

typedef struct tally {
    size_t bytes;
    size_t rows;
    bool is_json;       /* where a job takes many lines */
    bool line_has_text; /* these two are of the current line */
    bool line_is_judged;
} tally;

/* A NUL follows the bytes. */
static void count(tally *self, const char *bytes, size_t size)
{
    self->is_json |= self->bytes == 0 && *bytes == '{';
    self->bytes += size;
    for (const char *at = bytes; !self->is_json && at < bytes + size;) {
        char next = *at++;
        if (next == '\n' || next == '\r') {
            self->line_has_text = self->line_is_judged = false;
        } else if (self->line_is_judged) {
            at += strcspn(at, "\r\n");
        } else if (next > ' ') {
            bool is_digit = next >= '0' && next <= '9';
            self->rows += is_digit;
            self->line_is_judged = is_digit || (!self->line_has_text && strchr(";#", next));
            self->line_has_text = true;
        }
    }
}

static int judge(const tally *self, const char *name, ft_error *error)
{
    static const char ADVICE[] = "take a shorter period, and leave out sacct's steps with -X";
    if (self->rows > FT_MAX_JOBS) {
        return ft_fail(error, "%s has more rows than the limit of %s; %s", name,
                       ft_format_count(FT_MAX_JOBS).text, ADVICE);
    }
    if (self->bytes > FT_MAX_INPUT_BYTES) {
        return ft_fail(error, "%s is larger than the limit of %s; %s", name,
                       ft_format_bytes((double)FT_MAX_INPUT_BYTES).text, ADVICE);
    }
    return 0;
}

int ft_job_file_check_length(const char *path, ft_error *error)
{
    struct stat file;
    gzFile source = stat(path, &file) == 0 && S_ISREG(file.st_mode) ? gzopen(path, "rbe") : NULL;
    if (!source) {
        return 0;
    }
    tally self = {0};
    char bytes[1 << 16];
    int status = 0;
    for (int size = 0; status == 0 && (size = gzread(source, bytes, sizeof bytes - 1)) > 0;) {
        bytes[size] = '\0';
        count(&self, bytes, (size_t)size);
        status = judge(&self, path, error);
    }
    gzclose(source);
    return status;
}

int ft_job_text_check_length(const ft_text_file *file, const char *name, ft_error *error)
{
    tally self = {0};
    count(&self, file->text, file->size);
    return judge(&self, name, error);
}
