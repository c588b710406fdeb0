/* The readers on small documents, in which ' stands for ". */
#include "analyzer/import/import.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "analyzer/import/compressed.h"
#include "tests/support/unit.h"

static void write_json(const char *path, const char *text)
{
    char *copy = strdup(text);
    REQUIRE(copy);
    for (char *quote = strchr(copy, '\''); quote; quote = strchr(quote, '\'')) {
        *quote = '"';
    }
    unit_write_file(path, copy);
    free(copy);
}

static ft_import read_path(const char *path)
{
    ft_import import = {.time_scale = 1, .size_scale = 1};
    ft_error error;
    REQUIRE_OK(ft_import_read(&import, path, &error), &error);
    return import;
}

static ft_import read_text(const char *text)
{
    write_json("in.json", text);
    return read_path("in.json");
}

static void check_refusal(const char *path, const char *message)
{
    ft_import import = {.time_scale = 1, .size_scale = 1};
    ft_error error = {""};
    CU_ASSERT_EQUAL(ft_import_read(&import, path, &error), -1);
    CHECK_CONTAINS(error.message, message);
    CHECK_CONTAINS(error.message, path);
    ft_import_free(&import);
}

static const ft_graph_data *input_of(const ft_graph *graph, uint32_t task, uint32_t position)
{
    REQUIRE(position < graph->fragments[task].input_count);
    return &graph->data[graph->inputs[graph->fragments[task].first_input + position]];
}

/* split (1 s) feeds work (4 s) through a file, and a second work (2 s) follows that without one. */
static const char *const SAME_WORKFLOW[] = {
    "{'schemaVersion':'1.5','workflow':{'specification':{'tasks':["
    "{'id':'a','name':'a','inputFiles':['in'],'outputFiles':['part'],'children':['b']},"
    "{'id':'b','name':'b','inputFiles':['part','part'],'parents':['a'],'children':['c']},"
    "{'id':'c','name':'c'}],"
    "'files':[{'id':'in','sizeInBytes':5000000000},{'id':'part','sizeInBytes':7}]},"
    "'execution':{'tasks':[{'id':'c','runtimeInSeconds':2,'command':{'program':'work'}},"
    "{'id':'a','runtimeInSeconds':1,'command':{'program':'split'}},"
    "{'id':'b','runtimeInSeconds':4,'command':{'program':'work'}}]}}}",

    "{'schemaVersion':'1.4','wms':{'name':'Nextflow'},'workflow':{'tasks':["
    "{'name':'a','category':'split','runtimeInSeconds':1,'command':{'program':'cut in'},'files':["
    "{'name':'in','link':'input','sizeInBytes':5e9},"
    "{'name':'part','path':'/x/','link':'output','sizeInBytes':7}]},"
    "{'name':'b','id':'2','category':'work','runtimeInSeconds':4,"
    "'files':[{'name':'/x/part','link':'input','sizeInBytes':7}]},"
    "{'name':'c','category':'work','runtimeInSeconds':2,'parents':['2']}]}}",

    "\xef\xbb\xbf{'schemaVersion':'1.0',\r\n'Workflow':{'JOBS':["
    "{'name':'split_ID01','runtime':'1','parents':null,'files':["
    "{'name':'in','link':'Input','size':5000000000},{'name':'part','link':'output','size':7}]},"
    "{'name':'work_2','runtime':'4,0','parents':['split_ID01'],"
    "'files':[{'name':'part','link':'input','size':'7'}]},"
    "{'name':'work_3','Runtime':2,'parents':['work_2']}]}}\r\n",
};

static void every_schema_gives_the_same_graph(void)
{
    for (size_t i = 0; i < FT_COUNT_OF(SAME_WORKFLOW); i++) {
        ft_import import = read_text(SAME_WORKFLOW[i]);
        const ft_graph *graph = &import.graph;
        REQUIRE(graph->fragment_count == 3 && graph->group_count == 2);
        CU_ASSERT(graph->ranks == 1 && graph->input_count == 3 && import.caveats.count == 0);
        CU_ASSERT(graph->work_s == 7 && graph->critical_path_s == 7);
        CHECK_TEXT(graph->groups[0], "split");
        CHECK_TEXT(graph->groups[1], "work");
        const ft_graph_data *staged = input_of(graph, 0, 0);
        CU_ASSERT(staged->bytes == 5000000000 && staged->producer == FT_NONE);
        CU_ASSERT(input_of(graph, 1, 0)->bytes == 7 && input_of(graph, 1, 0)->reads == 1);
        CU_ASSERT(input_of(graph, 2, 0)->bytes == 0 && input_of(graph, 2, 0)->producer == 1);
        ft_import_free(&import);
    }
}

static void a_file_that_is_rewritten_makes_no_cycle(void)
{
    ft_import import =
        read_text("{'workflow':{'tasks':["
                  "{'name':'a','runtime':1,'inputFiles':['f'],'outputFiles':['f']},"
                  "{'name':'b','runtime':1,'inputFiles':['f'],'outputFiles':['f'],'parents':['a']},"
                  "{'name':'c','runtime':0,'inputFiles':['f'],'parents':['b']}]}}");
    CU_ASSERT_EQUAL(input_of(&import.graph, 0, 0)->producer, FT_NONE);
    CU_ASSERT_EQUAL(input_of(&import.graph, 1, 0)->producer, 0);
    CU_ASSERT_EQUAL(input_of(&import.graph, 2, 0)->producer, 1);
    REQUIRE(import.caveats.count == 1);
    CHECK_CONTAINS(import.caveats.items[0], "without a size");
    ft_import_free(&import);
}

#define TASKS(list) "{'workflow':{'tasks':[" list "]}}"
#define SPLIT(specified, executed)                                                                 \
    "{'workflow':{'specification':{'tasks':[" specified "]},'execution':{'tasks':[" executed "]}}" \
    "}"
#define VT_TASKS(list) "{'phases':[{'id':4,'tasks':[" list "]}]}"
#define VT_REPEATING(repeats) \
    "{'metadata':{'phases':{'identical_to_previous':" repeats "}},'phases':[{'id':4}]}"

static void bad_documents_are_refused_with_their_cause(void)
{
    static const char *const CASES[][2] = {
        {" \n", "is empty"},
        {"[1]", "neither a WfFormat"},
        {"A title\n{}", "in.json:1: not valid JSON"},
        {"{\n'workflow':{", "cut short"},
        {"{'a':1,'b':'x\\u003ay','a':2}", "duplicate key"},
        {"{'a':'x\\u0000y'}", "NUL character"},
        {"{'a':18446744073709551623}", "does not fit in 64 bits"},
        {"{'name':'caf\xe9'}", "UTF-8"},
        {"{'a':1,'a':2}", "duplicate"},
        {"{} {}", "not valid JSON"},
        {"{'schemaVersion':'2.0','workflow':{}}", "newer"},
        {"{'workflow':{'tasks':{}}}", "\"tasks\" must be a list"},
        {"{'workflow':{'specification':{'tasks':[{'id':'a'}]}}}", "no times"},
        {TASKS(""), "no tasks"},
        {TASKS("7"), "task number 1 has no \"name\""},
        {TASKS("{'name':'a'}"), "task \"a\": \"runtimeInSeconds\" is missing"},
        {TASKS("{'name':'a','runtime':-1}"), "\"runtime\" is -1"},
        {TASKS("{'name':'a','runtime':NaN}"), "is nan"},
        {TASKS("{'name':'a','runtime':'nan'}"), "nan"},
        {TASKS("{'name':'a','runtime':'1,500'}"), "1,500"},
        {TASKS("{'name':'a','runtime':1e300}"), "must lie between"},
        {TASKS("{'name':'a','runtime':1},{'name':'a','runtime':1}"), "two tasks"},
        {TASKS("{'name':'a','runtime':1,'parents':['x']}"), "no task is called \"x\""},
        {TASKS("{'name':'a','runtime':1,'parents':['a']}"), "cycle"},
        {TASKS("{'name':'a','runtime':1,'parents':['b']},{'name':'b','runtime':1,'parents':['a']}"),
         "cycle"},
        {TASKS("{'name':'a','runtime':1,'files':[{'name':'f','size':1}]}"), "\"link\""},
        {TASKS("{'name':'a','runtime':1,'files':[{'name':'f','size':-1,'link':'input'}]}"),
         "file \"f\""},
        {SPLIT("{'id':'a'}", ""), "not in the execution"},
        {SPLIT("{'id':'a'}", "{'id':'b'}"), "not the specification"},
        {SPLIT("{'id':'a'}", "{'id':'a'},{'id':'a'}"), "twice"},
        {VT_TASKS("{'entity':{'id':1},'time':-2}"), "phase 4: task number 1: \"time\" is -2"},
        {VT_TASKS("{'entity':{'id':1.5},'time':2}"), "whole number"},
        {VT_TASKS("{'entity':{'id':1},'time':2,'node':2000000}"), "1048575"},
        {VT_TASKS("{'entity':{'id':1,'migratable':3},'time':2}"), "true or false"},
        {"{'phases':[{'id':4},{'id':4}]}", "twice"},
        {"{'metadata':{'rank':3},'phases':[]}", "folder"},
        {VT_REPEATING("{'list':[2]}"), "no phase before it"},
        {VT_REPEATING("{'range':[[5,9000000000000]]}"), "limit"},
    };
    for (size_t i = 0; i < FT_COUNT_OF(CASES); i++) {
        write_json("in.json", CASES[i][0]);
        check_refusal("in.json", CASES[i][1]);
    }
    char deep[1000] = "";
    memset(deep, '[', sizeof deep - 1);
    unit_write_file("in.json", deep);
    check_refusal("in.json", "nested deeper");
}

static void write_vt_run(const char *folder)
{
    static const char *const FILES[][2] = {
        {"data.0.json",
         "{'metadata':{'phases':{'identical_to_previous':{'list':[],'range':[[8,9]]}}},'phases':["
         "{'id':7,'tasks':[{'entity':{'seq_id':1,'collection_id':3},'time':2},"
         "{'entity':{'id':18446744073709551615,'migratable':false},'time':0.5}],'communications':["
         "{'from':{'seq_id':1,'collection_id':3},'to':{'id':1,'type':'node'},"
         "'bytes':1.5,'messages':2},"
         "{'from':{'id':99},'to':{'seq_id':1,'collection_id':3},'bytes':8,'messages':1}]},"
         "{'id':2,'tasks':[]}]}"},
        {"second.json",
         "{'metadata':{'rank':1},'phases':["
         "{'id':2,'tasks':[{'entity':{'seq_id':1,'collection_id':3},'time':1},"
         "{'entity':{'seq_id':1,'collection_id':4},'time':0}]},{'id':7},{'id':8},{'id':9}]}"},
        {"._data.0.json", "not JSON"},
        {"README", "not JSON"},
    };
    REQUIRE(mkdir(folder, 0777) == 0);
    for (size_t i = 0; i < FT_COUNT_OF(FILES); i++) {
        char path[100];
        snprintf(path, sizeof path, "%s/%s", folder, FILES[i][0]);
        write_json(path, FILES[i][1]);
    }
}

static void vt_files_join_into_phases(void)
{
    write_vt_run("run");
    ft_import import = read_path("run");
    const ft_graph *graph = &import.graph;
    REQUIRE(graph->phase_count == 4 && graph->fragment_count == 8);
    CU_ASSERT(graph->ranks == 2 && graph->work_s == 1 + 3 * 2.5);
    CU_ASSERT(graph->phases[0].label == 2 && graph->phases[3].label == 9);
    const ft_graph_fragment *tasks = graph->fragments;
    CHECK_TEXT(graph->groups[tasks[0].group], "collection 3");
    CU_ASSERT(tasks[0].birth_rank == 1 && tasks[2].birth_rank == 0);
    CU_ASSERT(tasks[0].recurrence == tasks[2].recurrence);
    CU_ASSERT(tasks[0].recurrence != tasks[1].recurrence);
    CU_ASSERT(!tasks[2].pinned && tasks[3].pinned && tasks[3].label == UINT64_MAX);
    REQUIRE(import.traffic.count == 1 && import.caveats.count == 1);
    const ft_graph_traffic *sent = import.traffic.items;
    CU_ASSERT(sent->from == 0 && sent->to == 1 && sent->messages == 6 && sent->bytes == 5);
    CHECK_CONTAINS(import.caveats.items[0], "unknown endpoint: 3");
    ft_import_free(&import);
}

static void a_folder_must_hold_one_whole_run(void)
{
    REQUIRE(mkdir("empty", 0777) == 0);
    check_refusal("empty", "no DARMA/vt load data");
    write_vt_run("gap");
    write_json("gap/data.3.json", "{'phases':[]}");
    check_refusal("gap", "no file for rank 2 of 4");
    write_json("gap/other.3.json", "{'phases':[]}");
    check_refusal("gap", "both of rank 3");
}

static void append_gzip(const char *path, const char *text)
{
    gzFile file = gzopen(path, "ab");
    REQUIRE(file && gzputs(file, text) > 0 && gzclose(file) == Z_OK);
}

static void gzip_is_read_whole_and_within_the_limit(void)
{
    char long_line[1001] = "";
    memset(long_line, 'x', sizeof long_line - 1);
    append_gzip("packed", long_line);
    append_gzip("packed", "\r\nend");
    ft_text_file file;
    ft_error error;
    REQUIRE_OK(ft_compressed_text_read(&file, "packed", 1005, &error), &error);
    CHECK_TEXT(file.text + 999, "x\nend");
    ft_text_file_free(&file);
    CU_ASSERT_EQUAL(ft_compressed_text_read(&file, "packed", 1004, &error), -1);
    CHECK_CONTAINS(error.message, "larger than the limit");
    REQUIRE(truncate("packed", 20) == 0);
    check_refusal("packed", "truncated gzip");
}

UNIT_MAIN(UNIT_CASE(every_schema_gives_the_same_graph),
          UNIT_CASE(a_file_that_is_rewritten_makes_no_cycle),
          UNIT_CASE(bad_documents_are_refused_with_their_cause),
          UNIT_CASE(vt_files_join_into_phases), UNIT_CASE(a_folder_must_hold_one_whole_run),
          UNIT_CASE(gzip_is_read_whole_and_within_the_limit))
