#include "analyzer/import/document.h"
#include "analyzer/import/import.h"
#include "common/text_file.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/text_input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    ft_error error;
    ft_text_file file;
    if (decode_text(&file, "input", data, size, &error) != 0) {
        return 0;
    }
    json_object *document = NULL;
    if (ft_document_parse(file.text, "input", &document, &error) == 0) {
        ft_import import = {.time_scale = 1, .size_scale = 1};
        ft_import_read_document(&import, document, "input", &error);
        ft_import_free(&import);
    }
    json_object_put(document);
    ft_text_file_free(&file);
    return 0;
}
