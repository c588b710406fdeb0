#include "analyzer/profile/bulk_load.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    /* The fields of the file's header. */
    CHANGE_COUNTER_AT = 24,
    PAGE_COUNT_AT = 28,
    VALID_FOR_AT = 92,
    HEADER_BYTES = 100,
    /* SQLite keeps the page at 1 GiB for its locks. */
    LOCK_PAGE = (1 << 30) / FT_BULK_PAGE_BYTES + 1,

    LEAF_TYPE = 0x0a,
    INTERIOR_TYPE = 0x02,
    LEAF_HEADER_BYTES = 8,
    CHILD_BYTES = 4,

    /* Its size, its header, and its values: far below what would spill to an overflow page. */
    MOST_KEY_BYTES = 2 + 1 + 9 * FT_BULK_MOST_COLUMNS,
    MOST_LEVELS = 12, /* a page has 14 children or more, and page numbers have 32 bits */
    BATCH_LEAVES = 256
};

/* A page being filled. Its cells grow down from its end, so the last one starts at `content`. */
typedef struct {
    uint8_t bytes[FT_BULK_PAGE_BYTES];
    size_t cells;
    size_t content;
    size_t last_bytes;
    bool is_interior;
} page;

/* A row as pages hold it. In an index's tree, those between two pages stand in their parent. */
typedef struct {
    uint8_t bytes[MOST_KEY_BYTES + sizeof(uint64_t)];
    size_t size;
} key;

struct ft_bulk_load {
    int file;
    uint32_t root_page;
    size_t key_columns;
    int64_t last_key[FT_BULK_MOST_COLUMNS];
    page levels[MOST_LEVELS]; /* the leaf first */

    /* Full leaves have no number until they are written, as SQLite adds pages meanwhile. */
    size_t leaf_count;
    uint8_t leaves[BATCH_LEAVES][FT_BULK_PAGE_BYTES];
    key dividers[BATCH_LEAVES]; /* the row after each */

    uint32_t page_count; /* these two are of the current ft_bulk_write */
    int failure;
};

static void put_16(uint8_t *at, size_t value)
{
    at[0] = (uint8_t)(value >> 8);
    at[1] = (uint8_t)value;
}

static void put_32(uint8_t *at, uint32_t value)
{
    memcpy(at, &(uint32_t){htobe32(value)}, sizeof value);
}

static uint32_t get_32(const uint8_t *at)
{
    uint32_t value = 0;
    memcpy(&value, at, sizeof value);
    return be32toh(value);
}

static void clear(page *node)
{
    memset(node->bytes, 0, sizeof node->bytes);
    node->cells = 0;
    node->content = FT_BULK_PAGE_BYTES;
}

static size_t child_bytes(const page *node)
{
    return node->is_interior ? CHILD_BYTES : 0;
}

static size_t pointer_at(const page *node, size_t cell)
{
    return LEAF_HEADER_BYTES + child_bytes(node) + 2 * cell;
}

static bool has_room(const page *node, const key *row)
{
    return pointer_at(node, node->cells + 1) + child_bytes(node) + row->size <= node->content;
}

static void push(page *node, uint32_t left_child, const key *row)
{
    node->last_bytes = row->size;
    node->content -= child_bytes(node) + row->size;
    if (node->is_interior) {
        put_32(&node->bytes[node->content], left_child);
    }
    memcpy(&node->bytes[node->content + child_bytes(node)], row->bytes, row->size);
    put_16(&node->bytes[pointer_at(node, node->cells++)], node->content);
}

static void seal(page *node, uint32_t right_child)
{
    node->bytes[0] = node->is_interior ? INTERIOR_TYPE : LEAF_TYPE;
    put_16(&node->bytes[3], node->cells);
    put_16(&node->bytes[5], node->content);
    if (node->is_interior) {
        put_32(&node->bytes[LEAF_HEADER_BYTES], right_child);
    }
}

/* A full page gives its last row to its parent. The row that did not fit starts the next page, so
 * none is ever empty. */
static void seal_full(page *node, key *divider)
{
    const uint8_t *cell = &node->bytes[node->content];
    divider->size = node->last_bytes;
    memcpy(divider->bytes, cell + child_bytes(node), divider->size);
    node->content += child_bytes(node) + divider->size;
    node->cells--;
    seal(node, get_32(cell));
}

/* Gives the value's serial type, and its length in `size`. */
static uint8_t classify(const ft_cell *cell, size_t *size)
{
    static const uint8_t types[] = {0, 1, 2, 3, 4, 5, 5, 6, 6};
    static const uint8_t sizes[] = {0, 1, 2, 3, 4, 6, 6, 8, 8};
    *size = 0;
    if (cell->type == FT_CELL_NULL) {
        return 0;
    }
    if (cell->integer == 0 || cell->integer == 1) {
        return (uint8_t)(8 + cell->integer);
    }
    int needed = (64 - __builtin_clrsbll(cell->integer) + 7) / 8;
    *size = sizes[needed];
    return types[needed];
}

static void encode(const ft_cell *cells, size_t count, key *row)
{
    uint8_t *record = row->bytes + 1;
    size_t length = 1 + count;
    record[0] = (uint8_t)length;
    for (size_t column = 0; column < count; column++) {
        size_t size = 0;
        record[1 + column] = classify(&cells[column], &size);
        if (size > 0) {
            uint64_t value = htobe64((uint64_t)cells[column].integer << (64 - 8 * size));
            memcpy(record + length, &value, sizeof value);
            length += size;
        }
    }
    /* The record's length comes first, 7 bits to a byte. */
    row->bytes[0] = (uint8_t)length;
    row->size = 1 + length;
    if (length >= 0x80) {
        memmove(record + 1, record, length);
        row->bytes[0] = (uint8_t)(0x80 | length >> 7);
        row->bytes[1] = length & 0x7f;
        row->size++;
    }
}

ft_bulk_load *ft_bulk_create(int file, uint32_t root_page, size_t key_columns)
{
    ft_bulk_load *load = calloc(1, sizeof *load);
    if (load) {
        load->file = file;
        load->root_page = root_page;
        load->key_columns = key_columns;
        for (size_t level = 0; level < MOST_LEVELS; level++) {
            load->levels[level].is_interior = level > 0;
            clear(&load->levels[level]);
        }
    }
    return load;
}

void ft_bulk_destroy(ft_bulk_load *load)
{
    free(load);
}

static bool take_key(ft_bulk_load *load, const ft_cell *cells)
{
    int order = load->levels[0].cells == 0;
    for (size_t column = 0; column < load->key_columns; column++) {
        order = order != 0 ? order : FT_COMPARE(cells[column].integer, load->last_key[column]);
        load->last_key[column] = cells[column].integer;
    }
    return order > 0;
}

bool ft_bulk_add(ft_bulk_load *load, const ft_cell *cells, size_t count)
{
    if (!take_key(load, cells)) {
        return false;
    }
    key row;
    page *leaf = &load->levels[0];
    encode(cells, count, &row);
    if (!has_room(leaf, &row)) {
        seal_full(leaf, &load->dividers[load->leaf_count]);
        memcpy(load->leaves[load->leaf_count++], leaf->bytes, sizeof leaf->bytes);
        clear(leaf);
    }
    push(leaf, 0, &row);
    return true;
}

bool ft_bulk_is_full(const ft_bulk_load *load)
{
    return load->leaf_count == BATCH_LEAVES;
}

static void write_at(ft_bulk_load *load, uint32_t page_number, const uint8_t *bytes, size_t size)
{
    off_t offset = (off_t)(page_number - 1) * FT_BULK_PAGE_BYTES;
    for (size_t done = 0; done < size && load->failure == 0;) {
        ssize_t written = pwrite(load->file, bytes + done, size - done, offset + (off_t)done);
        if (written > 0) {
            done += (size_t)written;
        } else if (written == 0 || errno != EINTR) {
            load->failure = written == 0 ? ENOSPC : errno;
        }
    }
}

static uint32_t page_after(uint32_t page_number)
{
    return page_number + 1 == LOCK_PAGE ? LOCK_PAGE + 1 : page_number + 1;
}

static void append(ft_bulk_load *load, const uint8_t *pages, size_t count)
{
    while (count > 0) {
        uint32_t first = page_after(load->page_count);
        size_t run = first < LOCK_PAGE ? FT_MIN(count, LOCK_PAGE - first) : count;
        write_at(load, first, pages, run * FT_BULK_PAGE_BYTES);
        load->page_count = first + (uint32_t)run - 1;
        pages += run * FT_BULK_PAGE_BYTES;
        count -= run;
    }
}

static void add_to_parents(ft_bulk_load *load, uint32_t child, key row)
{
    page *node = &load->levels[1];
    for (; !has_room(node, &row); node++) {
        key divider;
        seal_full(node, &divider);
        append(load, node->bytes, 1);
        clear(node);
        push(node, child, &row);
        child = load->page_count;
        row = divider;
    }
    push(node, child, &row);
}

/* Each level's last page is the rightmost child of the next one's, and the top one is the root. */
static void write_right_edge(ft_bulk_load *load)
{
    page *node = load->levels;
    for (seal(node, 0); node[1].cells > 0; seal(++node, load->page_count)) {
        append(load, node->bytes, 1);
    }
    write_at(load, load->root_page, node->bytes, sizeof node->bytes);
}

int ft_bulk_write(ft_bulk_load *load, bool is_last)
{
    uint8_t header[HEADER_BYTES];
    ssize_t length = pread(load->file, header, sizeof header, 0);
    if (length != sizeof header) {
        return length < 0 ? errno : EIO;
    }
    uint32_t leaf = load->page_count = get_32(header + PAGE_COUNT_AT);
    off_t written_from = (off_t)leaf * FT_BULK_PAGE_BYTES;
    append(load, (const uint8_t *)load->leaves, load->leaf_count);
    for (size_t index = 0; index < load->leaf_count; index++) {
        leaf = page_after(leaf);
        add_to_parents(load, leaf, load->dividers[index]);
    }
    load->leaf_count = 0;
    if (is_last) {
        write_right_edge(load);
    }
    /* A new change counter makes SQLite drop its cache and read the new page count. */
    uint32_t changes = get_32(header + CHANGE_COUNTER_AT) + 1;
    put_32(header + CHANGE_COUNTER_AT, changes);
    put_32(header + VALID_FOR_AT, changes);
    put_32(header + PAGE_COUNT_AT, load->page_count);
    write_at(load, 1, header, sizeof header);
    /* The disk may as well work while we do, rather than in the sync at the end. */
    sync_file_range(load->file, written_from, 0, SYNC_FILE_RANGE_WRITE);
    return load->failure;
}
