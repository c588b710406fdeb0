#include <stdio.h>
#include <string.h>

#include "tests/support/unit.h"
#include "tuner/batch/jobs/read.h"
#include "tuner/batch/place/sites.h"

/* A file, and what it should give: a listing, or a part of the message that refuses it. */
typedef struct example {
    const char *text;
    const char *expected;
} example;

static char warnings_seen[2000];

static void note_warning(void *context, const char *message)
{
    (void)context;
    size_t length = strlen(warnings_seen);
    snprintf(warnings_seen + length, sizeof warnings_seen - length, "%s\n", message);
}

static const ft_warnings WARNINGS = {note_warning, NULL};

/* Lists the jobs for 4,096 processors as ID:PROCSxTIME@SUBMIT/LIMIT, or gives the error. */
static ft_error list_named(const char *text, const char *columns)
{
    ft_error result = {""};
    ft_job_list list;
    unit_write_file("jobs", text);
    warnings_seen[0] = '\0';
    if (ft_job_list_read(&list, "jobs", columns, &WARNINGS, &result) == 0 &&
        ft_job_list_prepare(&list, 4096, &WARNINGS, &result) == 0) {
        result.message[0] = '\0';
        for (size_t i = 0; i < list.jobs.count; i++) {
            const ft_job *job = &list.jobs.items[i];
            ft_error_set(&result, "%s%s%s:%dx%.10g@%.10g/%.10g", result.message, i ? " " : "",
                         job->id, job->shape.procs, ft_job_seconds(job->shape.time_us),
                         ft_job_seconds(job->submit_us), ft_job_seconds(job->limit_us));
        }
    }
    ft_job_list_free(&list);
    return result;
}

static ft_error list_jobs(const char *text)
{
    return list_named(text, NULL);
}

static ft_error list_sites(const char *text)
{
    ft_error result = {""};
    ft_sites *sites = NULL;
    unit_write_file("sites", text);
    if (ft_sites_read(&sites, "sites", NULL, &result) != 0) {
        return result;
    }
    ft_error_set(&result, "%s", ft_topology_names[sites->topology]);
    for (size_t i = 0; i < sites->count; i++) {
        const ft_cluster *cluster = &sites->clusters[i];
        const ft_link *link = &sites->links[i][(i + 1) % sites->count];
        ft_error_set(&result, "%s; %s %d %g %g %g %g, link %g %g", result.message, cluster->name,
                     cluster->free_nodes, cluster->memory_bytes, cluster->wait_s,
                     cluster->idle_price, cluster->price, link->bandwidth_bytes_per_s, link->price);
        for (size_t k = 0; k < cluster->hosts.count; k++) {
            ft_error_set(&result, "%s %s", result.message, cluster->hosts.items[k]);
        }
    }
    ft_sites_free(sites);
    return result;
}

static void check_refused(ft_error (*list)(const char *), const example *examples, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        CHECK_CONTAINS(list(examples[i].text).message, examples[i].expected);
    }
}

#define TAIL " -1 1 1 1 -1 -1 -1 -1 -1\n"

static void follows_the_conventions_for_logs(void)
{
    CHECK_TEXT(list_jobs("; Note: id, procs, time\n"
                         "9 5 0 100 -1 -1 -1 8 60" TAIL "3 5 -1 20.5 2 1.5 -1 4 -1" TAIL
                         "4 1 0 0 2 -1 -1 2 60" TAIL "5 1 0 -1 2 -1 -1 2 60" TAIL
                         "6 1 0 10 -1 -1 -1 -1 60" TAIL "7 1 0 10 5000 -1 -1 2 60" TAIL
                         "\n 12\t2 0 10 1 -1 -1 1 30" TAIL)
                   .message,
               "12:1x10@2/30 3:2x20.5@5/0 9:8x60@5/60");
    CHECK_CONTAINS(warnings_seen, "jobs:4: dropped 2 jobs with no run time");
    CHECK_CONTAINS(warnings_seen, "jobs:6: dropped 1 job with no processors");
    CHECK_CONTAINS(warnings_seen, "jobs:7: dropped 1 job too large for the machine; it is job 7, "
                                  "which needs 5000 processors of 4096");
}

static void reads_every_form_of_sacct(void)
{
    static const char EXPECTED[] =
        "7:4x93784@0/172800 8_2:2048x62.5@10/0 8_10:1536x3600@10/0 9+1:1x5@70/0";
    static const char *const FORMS[] = {
        "JobID|JobName|Submit|Start|Elapsed|Timelimit|NCPUS|State\n"
        "7|a|b|2024-02-29T23:59:00|2024-03-01T00:00:00|1-02:03:04|2-00:00:00|4|COMPLETED\n"
        "7.batch|batch|2024-03-01T00:00:00|2024-03-01T00:00:00|1-02:03:04||4|COMPLETED\n"
        "7.extern|extern|2024-03-01T00:00:00|2024-03-01T00:00:00|1-02:03:04||4|COMPLETED\n"
        "7.0|||x|2024-03-01T00:00:00|2024-03-01T00:00:00|00:10:00||4|COMPLETED\n"
        "8_10|JobID|2024-02-29T23:59:10|2024-03-01T00:00:00|01:00:00|Partition_Limit|1.50K|"
        "TIMEOUT\n"
        "8_2|x|2024-02-29T23:59:10|2024-03-01T00:00:00|01:02.500|UNLIMITED|2K|CANCELLED by 1000\n"
        "8_[11-99%5]|x|2024-02-29T23:59:10|Unknown|00:00:00|01:00:00|1|PENDING\n"
        "9+1|x|2024-03-01T00:00:10|2024-03-01T00:00:10|00:05||1|FAILED\n"
        "10|x|2024-03-01T00:00:10|None||01:00:00|0|CANCELLED by 0\n",

        "$ sacct -p -o JobID,Elapsed,NCPUS\r\n"
        "AllocTRES|TimelimitRaw|ElapsedRaw|Elapsed|Submit|JobID|JobName|\r\n"
        "billing=9,cpu=4,mem=8G|2880|93784||1000|7|a|b|\r\n"
        "cpu=2K|UNLIMITED||01:02.500|1010|8_2|||\r\n"
        "AllocTRES|TimelimitRaw|ElapsedRaw|Elapsed|Submit|JobID|JobName|\r\n"
        "cpu=1536,node=12|Partition_Limit|3600||1010|8_10|x|\r\n"
        "cpu=1||5||1070|9+1|x|\r\n",

        "JobID           JobName              Submit    Elapsed  Timelimit  AllocCPUS      State \n"
        "------------ ---------- ------------------- ---------- ---------- ---------- ---------- \n"
        "7              a b|c d+ 2024-02-29T23:59:00 1-02:03:04 2-00:00:00          4  COMPLETED \n"
        "7.batch           batch 2024-03-01T00:00:00 1-02:03:04                     4  COMPLETED \n"
        "1234567_100+      batch 2024-03-01T00:00:00   00:03:04                     4  COMPLETED \n"
        "8_2                     2024-02-29T23:59:10  01:02.500  UNLIMITED         2K CANCELLED+ \n"
        "8_10                  x 2024-02-29T23:59:10   01:00:00 Partition+      1.50K    TIMEOUT\n"
        "8_[11-99999+          x 2024-02-29T23:59:10   00:00:00   01:00:00          1    PENDING \n"
        "9+1                   x 2024-03-01T00:00:10   00:00:05                     1\n",
    };
    for (size_t i = 0; i < FT_COUNT_OF(FORMS); i++) {
        CHECK_TEXT(list_jobs(FORMS[i]).message, EXPECTED);
    }
    CHECK_TEXT(list_jobs("JobID,NNodes,Start,End\n5,2,2024-01-01T00:00:00,2024-01-01T00:01:00\n"
                         "6,2,2024-01-01T00:00:00,Unknown\n7,2,None,2024-01-01T00:00:00\n")
                   .message,
               "5:2x60@0/0");
    CHECK_CONTAINS(warnings_seen, "each node counts as one processor");
    CHECK_CONTAINS(warnings_seen, "submitted when they started");
    CHECK_TEXT(list_jobs("JobID    Elapsed TimelimitR NCPUS\n----- ---------- ---------- -----\n"
                         "5       00:01:00         30     2\n")
                   .message,
               "5:2x60@0/1800");
}

static void finds_the_text_that_holds_a_separator(void)
{
    CHECK_TEXT(list_jobs("JobID|JobName|Elapsed|NCPUS|Constraints\n"
                         "1|x|01:00|8|intel|amd\n2|x|y|01:00|8|amd\n")
                   .message,
               "1:8x60@0/0 2:8x60@0/0");
    CHECK_TEXT(list_jobs("JobID,JobName,Elapsed,AllocTRES\n1,x,01:00,\"billing=9,cpu=8,node=1\"\n")
                   .message,
               "1:8x60@0/0");
    CHECK_CONTAINS(list_jobs("JobID|JobName|ElapsedRaw|NCPUS|Comment\n1|x|7|60|8|y\n").message,
                   "jobs:2: an extra '|' may belong to JobName or to Comment");
}

static void check_all_give(const char *const *forms, size_t count, const char *expected)
{
    for (size_t i = 0; i < count; i++) {
        CHECK_TEXT(list_jobs(forms[i]).message, expected);
        CHECK_TEXT(warnings_seen, "");
    }
}

static void reads_any_delimiter_and_line_break_of_sacct(void)
{
    static const char *const FORMS[] = {
        "JobID^|^JobName^|^Submit^|^Elapsed^|^NCPUS\n1^|^a|b^|^9^|^01:00^|^4\n2^|^^|^9^|^02:00^|^"
        "8\n",
        "JobID\\tSubmit\\tElapsed\\tNCPUS\\t\n1\\t9\\t01:00\\t4\\t\n2\\t9\\t02:00\\t8\\t\n",
        "JobID<SEP>Submit<SEP>Elapsed<SEP>NCPUS\n1<SEP>9<SEP>01:00<SEP>4\n2<SEP>9<SEP>02:00<SEP>"
        "8\n",
        "JobID State Submit Elapsed NCPUS\n1 CANCELLED by 7 9 01:00 4\n2 FAILED 9 02:00 8\n",

        "JobID,ReqTRES,AllocTRES,Submit,NodeList,Elapsed,JobName\n"
        "1,cpu=1,mem=1G,cpu=4,gres/gpu=1,node=2,9,n[1,3],01:00,a,b\n2,cpu=1,cpu=8,9,n2,02:00,N=4\n",

        "sacct: Jobs Eligible in the time window\nJobID|Submit|Elapsed|NCPUS|SubmitLine\n"
        "1|9|01:00|4|sbatch --wrap a | b\n\n# c\n7z x y | d\n2|9|02:00|8|x\nsacct: error: late\n",

        "JobID|Comment|Submit|Elapsed|NCPUS|\n1|one\ntwo\n3|9|01:00|4|\n2||9|02:00|8|\n",
        "JobName|JobID|Submit|Elapsed|NCPUS\na\nb|1|9|01:00|4\nc|2|9|02:00|8\n",

        "JobID    Comment Submit Elapsed NCPUS \n----- ---------- ------ ------- ----- \n"
        "1        one\ntwo      9   01:00     4 \n2                     9   02:00     8 \n",
    };
    check_all_give(FORMS, FT_COUNT_OF(FORMS), "1:4x60@0/0 2:8x120@0/0");
    list_jobs("JobID|Cluster|Elapsed|NCPUS\n1|a|01:00|4\n2|b|01:00|4\n");
    CHECK_CONTAINS(warnings_seen, "jobs of several clusters");
}

static void reads_dates_in_any_clear_form(void)
{
    static const char *const LATER[] = {"2024-03-31T03:10:00+0200", "2024-03-30 20:10:00 -05:00",
                                        "2024-03-31T01:10:00Z",     "2024/03/31 01:10",
                                        "Sun Mar 31 01:10:00 2024", "31 Mar 2024 01:10:00 UTC",
                                        "20240331T011000",          "1711847400"};
    for (size_t i = 0; i < FT_COUNT_OF(LATER); i++) {
        ft_error text;
        ft_error_set(&text, "JobID|Submit|Elapsed|NCPUS\n1|%s|01:00|4\n2|%s|01:00|4\n",
                     "2024-03-31T01:50:00+0100", LATER[i]);
        CHECK_TEXT(list_jobs(text.message).message, "1:4x60@0/0 2:4x60@1200/0");
    }
}

static void reads_sacct_without_its_header(void)
{
    static const char *const FORMS[] = {
        "1|a|b|01:00|4\n1.0||01:00|4\n2||02:00|8\n", "1;a;01:00;4;\n2;;02:00;8;\n",
        ("1       a b c      01:00     4 \n1.0     batch      01:00     4 \n"
         "2             1-00:00:00    16 \n")};
    for (size_t i = 0; i < FT_COUNT_OF(FORMS); i++) {
        CHECK_TEXT(list_named(FORMS[i], "jobid%-7,JobName,Elapsed,NCPUS").message,
                   i < 2 ? "1:4x60@0/0 2:8x120@0/0" : "1:4x60@0/0 2:16x86400@0/0");
    }
    CHECK_CONTAINS(list_named("1 01:00\n", "JobID,Elapsed,NCPUS").message,
                   "do not fall into the 3");
    CHECK_CONTAINS(list_named("1|4\n", "JobID,NCPUS").message, "no Elapsed column");
}

static void matches_names_as_sacct_does(void)
{
    static const char ROW[] = "1|01:00|02:00|4\n";
    CHECK_TEXT(list_named(ROW, "job,elap,time,ncpu").message, "1:4x60@0/120");
    CHECK_CONTAINS(list_named(ROW, "JobID,Elapsed,Timelimt,NCPUS").message,
                   "did you mean Timelimit?");
    CHECK_TEXT(list_named(ROW, "JobID,Elapsed,Walltime,NCPUS").message, "1:4x60@0/0");
    CHECK_CONTAINS(warnings_seen, "'Walltime' in --columns is not known");
    CHECK_TEXT(list_jobs("JobID Elaps Timelimi NCPU NNodes \n----- ----- -------- ---- ------ \n"
                         "1        60 00:02:00    4      1 \n")
                   .message,
               "1:4x60@0/120");
}

static void tells_rows_from_what_stands_around_them(void)
{
    static const char *const FORMS[] = {
        "# sacct -P -o JobID,Submit,Elapsed,NCPUS\nJobID|Elapsed|NCPUS\n1|01:00|4\n",
        "[me@login ~]$ sacct -P \\\n  -o "
        "JobID,Submit,Elapsed,NCPUS\nJobID|Elapsed|NCPUS\n1|01:00|4\n",
        "+ sacct -P -o JobID,Elapsed,NCPUS\nJobID|Elapsed|NCPUS\n1|01:00|4\n",
        "$ TZ=UTC sacct -P -o JobID,Elapsed,NCPUS\nJobID|Elapsed|NCPUS\n1|01:00|4\n",
        "JobID|Elapsed|NCPUS|SubmitLine\n1|01:00|4|sbatch --wrap ./run # sacct -j later\n",
        "# JobID,Submit,Elapsed,NCPUS of May\nJobID|Elapsed|NCPUS\n1|01:00|4\n",
        "JobName|JobID|Elapsed|NCPUS\n# May 2024\n#3 post|1|01:00|4\n",
        "JobName JobID Elapsed NCPUS \n------- ----- ------- ----- \n#3 post 1       01:00     4 "
        "\n",
        ("$ sacct -u ${USER} --json\n{\"jobs\": [{\"job_id\": 1, \"time\": {\"elapsed\": 60}, "
         "\"required\": {\"CPUs\": 4}}]}\n[me@login ~]$\n")};
    for (size_t i = 0; i < FT_COUNT_OF(FORMS); i++) {
        CHECK_TEXT(list_jobs(FORMS[i]).message, "1:4x60@0/0");
    }
    static const char *const HEADLESS[] = {"1||||01:00||4\n", "1<>9K<>01:00<>4<>\n",
                                           "$ sacct -nP\n1||01:00|4\n",
                                           "1                         00:01:00          4 \n"};
    for (size_t i = 0; i < FT_COUNT_OF(HEADLESS); i++) {
        CHECK_TEXT(list_named(HEADLESS[i], "JobID,MaxRSS,Elapsed,NCPUS").message, "1:4x60@0/0");
    }
    CHECK_TEXT(list_named("1|01:00|4|sbatch --nodes=1 --ntasks=4 --mem=4G job.sh\n",
                          "JobID,Elapsed,NCPUS,SubmitLine")
                   .message,
               "1:4x60@0/0");
    CHECK_TEXT(
        list_named("1              00:01:00 cpu=4,mem=4G,node=1 \n", "JobID,Elapsed,AllocTRES%19")
            .message,
        "1:4x60@0/0");
    CHECK_CONTAINS(list_jobs("JobID:NCPUS:JobName:Elapsed\n1:4:a:00:01:30\n").message,
                   "the delimiter ':'");
}

static void reads_the_json_of_old_and_new_slurm(void)
{
    char text[] =
        "{'meta': {'jobs': [1]}, 'jobs': [\n"
        "{'job_id': 9, 'array': {'job_id': 7, 'task_id': 2}, 'het': {'job_id': 0, 'job_offset': "
        "null},"
        " 'time': {'submission': 100, 'elapsed': 60, 'limit': 2}, 'required': {'CPUs': 1},"
        " 'tres': {'allocated': [{'type': 'mem', 'count': 9}, {'type': 'cpu', 'count': 4}]}},\n"
        "{'job_id': 12, 'array': {'job_id': 0, 'task_id': {'set': false, 'number': 0}},"
        " 'het': {'job_id': 11, 'job_offset': {'set': true, 'number': 1}}, 'required': {'CPUs': 8},"
        " 'time': {'submission': 130, 'elapsed': 5, 'limit': {'set': false, 'number': 1}},"
        " 'state': {'current': ['RUNNING']}},\n"
        "{'job_id': 13, 'time': {'elapsed': -4}}], 'errors': []}\n";
    for (char *quote = text; (quote = strchr(quote, '\''));) {
        *quote = '"';
    }
    CHECK_TEXT(list_jobs(text).message, "7_2:4x60@0/120 11+1:8x5@30/0");
    CHECK_CONTAINS(warnings_seen, "jobs:4: \"elapsed\" is -4");
    CHECK_CONTAINS(warnings_seen, "1 running job");
}

#define PART(status) " -1 " #status " 1 1 -1 -1 -1 -1 -1\n"

static void reads_all_that_swf_allows(void)
{
    static const char *const FORMS[] = {
        ";JobID Submit Wait\n1 5 0 30 4 -1 -1 4 90" TAIL "2 -1 0 1e1 2.0 -1 -1 2 -1.0" TAIL,
        /* A job's own line and its parts, in either order, and the parts alone. */
        "1 5 0 30 4 -1 -1 4 90" TAIL "1 5 0 10 4 -1 -1 4 90" PART(2) "1 -1 7 20 4 -1 -1 4 90" PART(
            3) "2 5 0 4 2 -1 -1 2 -1" PART(4) "2 5 0 10 2 -1 -1 2 -1" PART(0),
        "1 5 0 10 4 -1 -1 4 90" PART(2) "2 5 0 10 2 -1 -1 2 -1" PART(
            5) "1 -1 7 20 3 -1 -1 4 90" PART(3),
    };
    check_all_give(FORMS, FT_COUNT_OF(FORMS), "1:4x30@5/90 2:2x10@5/0");
    list_jobs("2 5 0 10 2 -1 -1 2 -1 -1 1 1 1 -1 -1 -1 1 60\n");
    CHECK_CONTAINS(warnings_seen, "field 17 names a preceding job in 1 row");
}

static void drops_a_few_bad_rows_of_a_log(void)
{
    CHECK_TEXT(list_jobs("1 0 0 10 1 -1 1 30" TAIL "2 0 0 10 1 -1 -1 1 30" TAIL
                         "3 0 0 -9 1 -1 -1 1 30" TAIL "4 0 0 10 1 -1 -1 1 30" TAIL)
                   .message,
               "2:1x10@0/30 4:1x10@0/30");
    CHECK_CONTAINS(warnings_seen,
                   "jobs:1: the line has 17 fields, but a job in this SWF log has 18; "
                   "dropped 2 rows");
    /* A row that is cut short does not pass for more of the text before it. */
    CHECK_TEXT(list_jobs("JobID|Elapsed|NCPUS|JobName\n1|01:00|4|a\n2|01:\n3|01:00|4|c\n").message,
               "1:4x60@0/0 3:4x60@0/0");
    CHECK_CONTAINS(warnings_seen, "jobs:3: the line has 2 fields");
    CHECK_TEXT(list_jobs("JobID|JobName|Elapsed|NCPUS\n1|a\n2|b|01:00|4\n").message, "2:4x60@0/0");
}

static void reads_lists_as_people_save_them(void)
{
    static const char *const FORMS[] = {
        "id,procs,time,submit,limit\nb,4,90.5,0,3600\na,2,7200,0,\n",
        "\xef\xbb\xbfID,Procs,TIME,Limit\r\n\r\n\"b\",\"4\",\"90.5\",1h\r\n,,,\r\n a , 2 , 2h",
        "Night batch;;;\n;;;\nid;procs;time;limit\nb;4,0;90,5;01:00:00\na;2;120min;\n",
        ("sep=,\n# a comment, with \" in it\nlimit,note,time,id,procs,\n"
         "1h,\"two\nlines\",90.5,b,4,\n# set aside,1,1,1,1\n,,7200,a,2\n"),
        "id\tprocs\ttime\tsubmit\tlimit\nb\t4\t90.5\t\t3600\nid\tprocs\ttime\na\t2\t7200\n",
        "id,procs,time,limit,submit\nb,4,90.5,1h,2024-05-17 09:30\na,2,2h,,2024-05-17T09:30:00\n",
    };
    for (size_t i = 0; i < FT_COUNT_OF(FORMS); i++) {
        CHECK_TEXT(list_jobs(FORMS[i]).message, "b:4x90.5@0/3600 a:2x7200@0/0");
    }
    CHECK_TEXT(list_jobs("id,procs,time\n10,1,1\n9,1,1e-9\n").message, "9:1x1e-06@0/0 10:1x1@0/0");
    CHECK_TEXT(list_jobs("id,procs,time\n \"a,\"\"b\"\"\" ,1,\"1\"\nc\"d,1,1\n").message,
               "a,\"b\":1x1@0/0 c\"d:1x1@0/0");
    list_jobs("id,procs,time,submit\n1,1,1,45415.39\n2,1,1,45416\n");
    CHECK_CONTAINS(warnings_seen, "a spreadsheet's day numbers");
    list_jobs("id,procs,time,submit\n1,1,1,45415.39\n2,1,1,0\n");
    CHECK_TEXT(warnings_seen, "");
}

static void refuses_bad_lists(void)
{
    static const example EXAMPLES[] = {
        {"id,procs,time\n", "jobs holds no jobs"},
        {"id,procs,time\n1,5000,60\n", "jobs:2: job 1 is too large: it needs 5000 processors"},
        {"id,procs,time\n\n1,4,5GB\n", "jobs:3: time: '5GB' is not a time"},
        {"id,procs,time\n1,4,-5\n", "jobs:2: time: '-5' is negative"},
        {"id,procs,time\n1,4,NaN\n", "jobs:2: time: 'NaN' is not a number"},
        {"id,procs,time\n1,4,1e300\n", "past the limit"},
        {"id,procs,time\n1,4,1:30\n", "jobs:2: time: '1:30' is not a time"},
        {"id,procs,time\n1,4,1,5\n", "jobs:2: the row has more cells"},
        {"id;procs;time\n1;4;1.500\n", "decimals or thousands"},
        {"id;procs;time\n1;4;1,500\n", "decimals or thousands"},
        {"id,procs,time\n1,2.5,60\n", "jobs:2: procs: '2.5' is not a whole number"},
        {"id,procs,time\n1,2..8,60\n", "needs a profile"},
        {"id,procs,time\n1,4\n", "jobs:2: job 1 has no time"},
        {"id,procs,time\n,4,5\n", "jobs:2: the row has no id"},
        {"id,procs,time\n1,4,0\n", "jobs:2: no job can run"},
        {"id,procs,time\n1,4,5\n1,4,5\n", "jobs:3: the id '1' is already used on line 2"},
        {"id,procs,time\n1,4,5\nTotal,4,5\n", "jobs:3: the row 'Total' looks like a sum"},
        {"id,procs,time,sumbit\n", "jobs:1: there is no column 'sumbit'; did you mean submit?"},
        {"id,procs,time,limit (min)\n", "jobs:1: the column 'limit (min)'"},
        {"id,procs,time,time\n", "two columns give the time"},
        {"id,procs\n1,4\n", "jobs:1: the header has no column 'time'"},
        {"id,procs,time,command\n1,4,5,\"x\n2,4,5,y\n", "jobs:2: a quote is opened"},
        {"id,procs,time,command\n1,4,5,\"x\n2,4,5,y\"\n", "jobs:2: command: the cell runs on"},
        {"id,procs,time,note\n1,4,5,\"x\ny\" z\n", "jobs:2: a cell goes on after its closing"},
        {"id,procs,time,submit\n1,4,5,2024-02-30\n", "jobs:2: submit: '2024-02-30' is not a date"},
        {"id,procs,time,submit\n1,4,5,5/3/2024 09:30\n", "is not a date such as"},
        {"id,procs,time,submit\n1,4,5,03.05.2024\n", "is not a date such as"},
        {"id,procs,time,submit\n1,4,5,2024-02-03\n2,4,5,60\n", "jobs:3: submit: '60' mixes"},
    };
    check_refused(list_jobs, EXAMPLES, FT_COUNT_OF(EXAMPLES));
}

static void refuses_bad_logs(void)
{
    static const example EXAMPLES[] = {
        {"", "jobs holds no jobs"},
        {"1,4,60\n", "jobs is not a job list"},
        {"1 0 0 -7 1 -1 -1 1 30" TAIL, "jobs:1: field 4: -7 s is negative"},
        {"1 0 0 nan 1 -1 -1 1 30" TAIL "2 0 0 1 x -1 -1 1 3" TAIL "3 0 0 1 1 -1 -1 1 3" TAIL,
         "jobs:1: field 4: 'nan' is not a"},
        {"JobID|JobName|AllocCPUS|State\n", "jobs:1: the table has no Elapsed column; use sacct"},
        {"JobID|Elapsed|NCPUS\n1|5 min|4\n", "jobs:2: Elapsed: '5 min' is not a time"},
        {"JobID|Elapsed|NCPUS\n1|00:05|4G\n", "jobs:2: NCPUS: '4G' is not a count"},
        {"JobID|Elapsed|NNodes\n1|00:05|0.00G\n", "jobs:2: NNodes: sacct's --units has rounded"},
        {"JobID|Elapsed|NCPUS|Submit\n1|00:05|4|Ystday 20:13\n", "SLURM_TIME_FORMAT=standard"},
        {"JobID|Elapsed|NCPUS|Submit\n1|00:05|4|03/05/24 10:00:00\n", "SLURM_TIME_FORMAT=standard"},
        {"meta:\n  plugin:\njobs:\n- account: a\n", "run sacct with --json or -P"},
        {"JobID|Elapsed|NCPUS\n1.0|00:05|4\n", "jobs holds only steps"},
        {"1|00:05|4\n", "with its header or --columns"},
        {"{\"jobs\": [\n{\"job_id\": 1},\n{\"job_id\"", "jobs:3: the file is cut short"},
        {"{\"jobs\": [{\"job_id\": 1} 5]}", "jobs:1: not the JSON of sacct --json"},
        {"{\"jobs\": []}", "jobs holds no jobs"},
        {"JobID|Elapsed|NCPUS\n1|00:05\n", "jobs:2: the line has 2 fields"},
        {"JobID|Elapsed|NCPUS\n1|00:05|4|4\n", "jobs:2: the line has 4 fields"},
        {"JobID Elapsed NCPUS\n----- ------- -----\n1     10-00:+     4\n",
         "jobs:3: Elapsed: sacct cut"},
        {"JobID Elapsed NCPUS\n----- ------- -----\n12_1+   00:05     4\n",
         "jobs:3: JobID: sacct cut"},
        {"JobID Elapsed NCPUS\n----- ------- -----\n1 00:05 4\n", "jobs:3: the line does not keep"},
    };
    check_refused(list_jobs, EXAMPLES, FT_COUNT_OF(EXAMPLES));
}

static void reads_sites_as_people_save_them(void)
{
    static const char *const FORMS[] = {
        "[network]\ntopology = shared ; or mesh\n[cluster a]\nfree = 3\nmemory = 64GB\nwait = "
        "10min\n"
        "idle_price = 0.5\nprice = 0.001\nhosts = n[08-09].x,m\n[cluster b]\nfree = 0\n"
        "[link a b]\nbandwidth = 1Gbit/s\nprice = 0.01\n",
        "\xef\xbb\xbfOur sites\r\n\r\n[LINK B A] # first\r\n  Bandwidth: \"125 MB/s\"\r\n"
        "  Price=0,01;\r\n[ Cluster \"a\" ]\r\n\texport FREE=3\r\n\tmemory='64 "
        "GB'\r\n\twait=00:10:00\r\n"
        "\tidle_price=0,5\r\n\tprice=1e-3 # each\r\n\thosts=n[08,09].x\r\n\thosts=m\r\n"
        "[cluster b]\r\nfree=0\r\n[Network]\r\ntopology=SHARED",
    };
    for (size_t i = 0; i < FT_COUNT_OF(FORMS); i++) {
        CHECK_TEXT(list_sites(FORMS[i]).message,
                   "shared; a 3 6.4e+10 600 0.5 0.001, link 1.25e+08 0.01 n08.x n09.x m; "
                   "b 0 inf 0 0 0, link 1.25e+08 0.01");
    }
    CHECK_TEXT(list_sites("[cluster a]\nfree=1\n[cluster b]\nfree=1\n[link a b]\nbandwidth=1B/s\n"
                          "[link b a]\nbandwidth=2B/s\n")
                   .message,
               "mesh; a 1 inf 0 0 0, link 1 0; b 1 inf 0 0 0, link 2 0");
}

static void reads_a_long_list_of_hosts(void)
{
    ft_error text = {"[cluster a]\nfree = 1\nhosts = n[100"};
    for (int i = 102; i < 300; i += 2) {
        ft_error_set(&text, "%s,%d", text.message, i);
    }
    ft_error_set(&text, "%s]", text.message);
    CHECK_CONTAINS(list_sites(text.message).message, " n296 n298");
}

#define TWO "[cluster alpha]\nfree = 4\n[cluster beta]\nfree = 4\n"

static void refuses_bad_sites(void)
{
    static const example EXAMPLES[] = {
        {"", "sites has no [cluster NAME]"},
        {"free = 4\n", "sites:1: 'free' stands before any section"},
        {TWO "[link alpha betta]\nbandwidth = 1Gbit/s\n", "sites:5: unknown cluster 'betta'"},
        {TWO "[link alpha beta]\nbandwidth = 1GB\n",
         "sites:6: bandwidth: '1GB' is not a bandwidth"},
        {TWO "[link alpha beta]\nbandwidth = 0Gbit/s\n", "sites:6: bandwidth"},
        {TWO "[link alpha beta]\n", "sites:5: this link lacks the key 'bandwidth'"},
        {TWO "[link alpha alpha]\nbandwidth = 1Gbit/s\n", "sites:5: a link must join two"},
        {TWO "[link alpha beta]\nbandwidth=1B/s\n[link alpha beta]\nbandwidth=1B/s\n",
         "sites:7: this link is already defined on line 5"},
        {TWO "[link alpha]\n", "sites:5: write this section as [link NAME NAME]"},
        {TWO "[clustr c]\n", "did you mean cluster?"},
        {TWO "[cluster c\n", "sites:5: '[cluster c' should end with ]"},
        {TWO "[cluster Beta]\n", "sites:5: cluster Beta is already defined on line 3"},
        {"[cluster c]\n" TWO, "sites:1: this cluster lacks the key 'free'"},
        {TWO "wait = 10GB\n", "sites:5: wait: '10GB' is not a time"},
        {TWO "memory = 64\n", "sites:5: memory: '64' needs a unit"},
        {TWO "memory = 64min\n", "sites:5: memory: '64min' is not a size"},
        {TWO "price = -1\n", "sites:5: price: '-1' is negative"},
        {TWO "prise = 1\n", "sites:5: [cluster NAME] has no key 'prise'; did you mean price?"},
        {TWO "free = 5\n", "sites:5: free is already set on line 4"},
        {TWO "wait 5\nprise = 1\n", "sites:5: write KEY = VALUE"},
        {TWO "hosts = n[3-1]\n", "sites:5: hosts: 'n[3-1]' is not a list of hosts"},
        {TWO "hosts = n[1-999999999]\n", "more hosts than the limit"},
        {TWO "[network]\ntopology = ring\n", "sites:6: topology"},
    };
    check_refused(list_sites, EXAMPLES, FT_COUNT_OF(EXAMPLES));
}

UNIT_MAIN(UNIT_CASE(follows_the_conventions_for_logs), UNIT_CASE(reads_every_form_of_sacct),
          UNIT_CASE(finds_the_text_that_holds_a_separator),
          UNIT_CASE(reads_lists_as_people_save_them), UNIT_CASE(refuses_bad_lists),
          UNIT_CASE(refuses_bad_logs), UNIT_CASE(reads_any_delimiter_and_line_break_of_sacct),
          UNIT_CASE(reads_dates_in_any_clear_form), UNIT_CASE(reads_sacct_without_its_header),
          UNIT_CASE(matches_names_as_sacct_does),
          UNIT_CASE(tells_rows_from_what_stands_around_them),
          UNIT_CASE(reads_the_json_of_old_and_new_slurm), UNIT_CASE(reads_all_that_swf_allows),
          UNIT_CASE(drops_a_few_bad_rows_of_a_log), UNIT_CASE(reads_sites_as_people_save_them),
          UNIT_CASE(reads_a_long_list_of_hosts), UNIT_CASE(refuses_bad_sites))
