#include "tests/unit/trace_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "trace/encoder.h"
#include "trace/folder.h"

struct ft_trace_writer {
    char *path;
    _Atomic uint64_t staged;
    ft_trace_encoder encoder;
    ft_trace_block block;
};

int ft_trace_writer_open(const char *launch_folder, const ft_trace_header *header,
                         ft_trace_writer **writer, ft_error *error)
{
    if (mkdir(launch_folder, 0777) != 0 && errno != EEXIST) {
        return ft_fail_errno(error, "%s", launch_folder);
    }
    ft_trace_writer *created = calloc(1, sizeof *created);
    char *path = ft_trace_path(launch_folder, header->rank);
    int file = created == NULL || path == NULL
                   ? -1
                   : open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (file < 0) {
        ft_error_set_errno(error, "%s", launch_folder);
        free(path);
        free(created);
        return -1;
    }
    created->path = path;
    ft_trace_encoder_start(&created->encoder, file, &created->block, &created->staged, header);
    *writer = created;
    return 0;
}

void ft_trace_write(ft_trace_writer *writer, const ft_trace_record *record)
{
    ft_trace_encode(&writer->encoder, record);
}

int ft_trace_writer_close(ft_trace_writer *writer, ft_error *error)
{
    ft_trace_encoder_flush(&writer->encoder);
    int failure = writer->encoder.failure;
    if (close(writer->encoder.file) != 0 && failure == 0) {
        failure = errno;
    }
    int status = failure == 0 ? 0 : ft_fail(error, "%s: %s", writer->path, strerror(failure));
    free(writer->path);
    free(writer);
    return status;
}
