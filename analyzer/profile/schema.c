#include "analyzer/profile/schema.h"

const char *const ft_program_kind_names[] = {"plain", "annotated", "runtime", "imported"};
const char *const ft_group_kind_names[] = {"between_calls", "region", "kernel"};
const char *const ft_wait_kind_names[] = {"late_sender", "late_receiver", "collective", "idle",
                                          "other"};
const char *const ft_transfer_kind_names[] = {"get", "data", "migration", "result", "placement"};

const char *const ft_fix_kind_names[] = {"balance", "speedup", "network"};

/* SQLite keeps these comments, so `.schema` shows them to users. */
const ft_schema_table ft_schema_tables[] = {
    {1, "run",
     "CREATE TABLE run ( -- one row\n"
     "  kind TEXT NOT NULL,         -- plain, annotated, runtime or imported\n"
     "  source TEXT NOT NULL,       -- the command line, or what was imported\n"
     "  ranks INTEGER NOT NULL,\n"
     "  workers INTEGER NOT NULL,   -- the runtime's worker threads per rank\n"
     "  helper INTEGER NOT NULL,    -- 1 if the runtime had its helper thread\n"
     "  complete INTEGER NOT NULL,  -- 0 if a rank did not reach the end\n"
     "  elapsed_ns INTEGER NOT NULL, -- from the end of MPI_Init to the last MPI_Finalize\n"
     "  summarized_from_ns INTEGER, -- when the first gap began\n"
     "  critical_path_ns INTEGER,   -- NULL without a graph\n"
     "  latency_s REAL,             -- as the runtime or the messages tell them\n"
     "  bandwidth_bytes_per_s REAL,\n"
     "  bin_ns INTEGER NOT NULL,    -- the width of a bin of `activity`\n"
     "  bins INTEGER NOT NULL\n"
     ")"},
    {1, "settings", "CREATE TABLE settings (key TEXT NOT NULL, value TEXT NOT NULL)"},
    {1, "notes", "CREATE TABLE notes (text TEXT NOT NULL)"},
    {1, "ranks",
     "CREATE TABLE ranks (\n"
     "  rank INTEGER PRIMARY KEY,\n"
     "  host TEXT NOT NULL,\n"
     "  binding TEXT NOT NULL,      -- the CPUs that it may run on\n"
     "  threads INTEGER NOT NULL,   -- timeline.thread is below this\n"
     "  timed_threads INTEGER NOT NULL, -- its totals omit the others, which listen or annotate\n"
     "  width INTEGER NOT NULL,     -- the most of those that were alive at once\n"
     "  finished INTEGER NOT NULL,\n"
     "  last_seen_ns INTEGER NOT NULL,\n"
     "  last_site INTEGER,          -- its last MPI call\n"
     "  in_call INTEGER NOT NULL,   -- 1 if that call never returned\n"
     "  last_peer INTEGER,          -- the rank that it named\n"
     "  in_call_ns INTEGER NOT NULL, -- how long it had been in it\n"
     "  clock_offset_ns INTEGER NOT NULL, -- added to its clock to match rank 0's\n"
     "  clock_drift_ppm REAL NOT NULL\n"
     ")"},
    {1, "sites",
     "CREATE TABLE sites ( -- the places that call MPI\n"
     "  id INTEGER PRIMARY KEY,\n"
     "  call TEXT NOT NULL,         -- such as MPI_Send\n"
     "  function TEXT NOT NULL,     -- the caller\n"
     "  location TEXT NOT NULL,     -- file:line, or module+offset\n"
     "  module TEXT NOT NULL,\n"
     "  offset INTEGER NOT NULL\n"
     ")"},
    {1, "groups",
     "CREATE TABLE groups (\n"
     "  id INTEGER PRIMARY KEY,\n"
     "  kind TEXT NOT NULL,         -- between_calls, region or kernel\n"
     "  name TEXT NOT NULL,\n"
     "  location TEXT NOT NULL,\n"
     "  from_site INTEGER,\n"
     "  to_site INTEGER\n"
     ")"},
    {1, "timeline",
     "CREATE TABLE timeline ( -- a computation and the pause after it; a thread's rows do not "
     "overlap\n"
     "  rank INTEGER NOT NULL,\n"
     "  thread INTEGER NOT NULL,\n"
     "  start_ns INTEGER NOT NULL,\n"
     "  ordinal INTEGER NOT NULL,   -- orders the rows that start at one instant\n"
     "  useful_ns INTEGER NOT NULL, -- these four follow each other\n"
     "  wait_ns INTEGER NOT NULL,\n"
     "  transfer_ns INTEGER NOT NULL,\n"
     "  overhead_ns INTEGER NOT NULL,\n"
     "  group_id INTEGER,           -- of the computation\n"
     "  fragment INTEGER,           -- the innermost region, or the runtime's fragment\n"
     "  step INTEGER NOT NULL,\n"
     "  phase INTEGER,\n"
     "  site INTEGER,               -- of the pause, if that is an MPI call\n"
     "  calls INTEGER NOT NULL,     -- above 1 for a run of polls\n"
     "  wait_kind INTEGER,          -- 0 late sender, 1 late receiver, 2 collective, 3 idle, 4 "
     "other\n"
     "  cause_rank INTEGER,\n"
     "  cause_group INTEGER,\n"
     "  sent_bytes INTEGER NOT NULL,\n"
     "  peer INTEGER,               -- where the call sent a message\n"
     "  flight_ns INTEGER,          -- from the start of the call to the end of the receive\n"
     "  PRIMARY KEY (rank, thread, start_ns, ordinal)\n"
     ") WITHOUT ROWID"},
    {1, "activity",
     "CREATE TABLE activity ( -- the timeline in bins, per worker; an empty bin has no row\n"
     "  rank INTEGER NOT NULL,\n"
     "  bin INTEGER NOT NULL,       -- starts at bin * run.bin_ns\n"
     "  useful_ns INTEGER NOT NULL,\n"
     "  wait_ns INTEGER NOT NULL,\n"
     "  transfer_ns INTEGER NOT NULL,\n"
     "  overhead_ns INTEGER NOT NULL,\n"
     "  PRIMARY KEY (rank, bin)\n"
     ") WITHOUT ROWID"},
    {1, "phases",
     "CREATE TABLE phases (\n"
     "  id INTEGER PRIMARY KEY,     -- 0, 1, 2 and so on\n"
     "  label INTEGER NOT NULL,     -- the number that users see; imported ones have gaps\n"
     "  is_map INTEGER NOT NULL,\n"
     "  item_bytes INTEGER NOT NULL,\n"
     "  result_bytes INTEGER NOT NULL\n"
     ")"},
    {1, "phase_ranks",
     "CREATE TABLE phase_ranks (\n"
     "  phase INTEGER NOT NULL,\n"
     "  rank INTEGER NOT NULL,\n"
     "  program_ns INTEGER NOT NULL, -- its own time since the last phase; if "
     "annotated, in regions\n"
     "  begin_ns INTEGER NOT NULL,  -- its first spawn or put, or else its wait\n"
     "  wait_entry_ns INTEGER NOT NULL,\n"
     "  end_ns INTEGER NOT NULL,\n"
     "  PRIMARY KEY (phase, rank)\n"
     ") WITHOUT ROWID"},
    {1, "fragments",
     "CREATE TABLE fragments ( -- of the runtime, or regions; plain ones are rows of `timeline`\n"
     "  id INTEGER PRIMARY KEY,\n"
     "  label INTEGER NOT NULL,     -- the id that users see: a task's id, a region's item\n"
     "  group_id INTEGER NOT NULL,\n"
     "  phase INTEGER NOT NULL,\n"
     "  rank INTEGER NOT NULL,      -- where it ran\n"
     "  thread INTEGER NOT NULL,\n"
     "  start_ns INTEGER NOT NULL,\n"
     "  end_ns INTEGER NOT NULL,\n"
     "  duration_ns INTEGER NOT NULL, -- a region's leaves out its MPI calls\n"
     "  birth_rank INTEGER NOT NULL, -- where it was spawned\n"
     "  migrations INTEGER NOT NULL,\n"
     "  spawner INTEGER,            -- for a region, the one around it\n"
     "  spawn_offset_ns INTEGER NOT NULL, -- from the spawner's start, or phase_ranks.begin_ns\n"
     "  hint INTEGER,\n"
     "  pinned INTEGER NOT NULL,    -- for a region: its item is negative\n"
     "  priority INTEGER NOT NULL,\n"
     "  cost_hint REAL,\n"
     "  recurrence INTEGER,         -- equal for the same work in different phases\n"
     "  argument_bytes INTEGER NOT NULL,\n"
     "  first_item INTEGER NOT NULL, -- a batch of a map, among its birth rank's items\n"
     "  item_count INTEGER NOT NULL,\n"
     "  name TEXT                   -- an imported task's\n"
     ")"},
    {1, "data",
     "CREATE TABLE data (\n"
     "  id INTEGER PRIMARY KEY,\n"
     "  name TEXT NOT NULL,         -- such as C[3][7]\n"
     "  phase INTEGER NOT NULL,\n"
     "  bytes INTEGER NOT NULL,\n"
     "  producer INTEGER,           -- NULL if the program put it\n"
     "  origin_rank INTEGER NOT NULL,\n"
     "  put_offset_ns INTEGER NOT NULL, -- from phase_ranks.begin_ns\n"
     "  reads INTEGER NOT NULL,     -- as stated; 0 if not\n"
     "  kept INTEGER NOT NULL,\n"
     "  home_hint INTEGER\n"
     ")"},
    {1, "inputs",
     "CREATE TABLE inputs (\n"
     "  fragment INTEGER NOT NULL,\n"
     "  position INTEGER NOT NULL,\n"
     "  data INTEGER NOT NULL,\n"
     "  PRIMARY KEY (fragment, position)\n"
     ") WITHOUT ROWID"},
    {2, "followers",
     "CREATE TABLE followers ( -- fragments that start where their first input was written\n"
     "  fragment INTEGER PRIMARY KEY\n"
     ")"},
    {1, "critical_path",
     "CREATE TABLE critical_path (position INTEGER PRIMARY KEY, fragment INTEGER NOT NULL)"},
    {1, "transfers",
     "CREATE TABLE transfers ( -- the runtime's, and one-sided gets\n"
     "  id INTEGER PRIMARY KEY,\n"
     "  kind TEXT NOT NULL,         -- data, migration, result, placement, or get\n"
     "  from_rank INTEGER NOT NULL,\n"
     "  to_rank INTEGER NOT NULL,\n"
     "  bytes INTEGER NOT NULL,\n"
     "  sent_ns INTEGER NOT NULL,\n"
     "  arrived_ns INTEGER,\n"
     "  fragment INTEGER,\n"
     "  data INTEGER\n"
     ")"},
    {1, "load_reports",
     "CREATE TABLE load_reports ( -- in the order of time\n"
     "  id INTEGER PRIMARY KEY,\n"
     "  time_ns INTEGER NOT NULL,\n"
     "  rank INTEGER NOT NULL,\n"
     "  load_s REAL NOT NULL,\n"
     "  ready INTEGER NOT NULL\n"
     ")"},
    {1, "decisions",
     "CREATE TABLE decisions ( -- the balancer's, in the order of time\n"
     "  id INTEGER PRIMARY KEY,\n"
     "  time_ns INTEGER NOT NULL,\n"
     "  rank INTEGER NOT NULL,      -- that decided\n"
     "  moved INTEGER NOT NULL,     -- 0 for a refusal\n"
     "  reason TEXT NOT NULL,\n"
     "  from_rank INTEGER,\n"
     "  to_rank INTEGER,\n"
     "  amount_s REAL NOT NULL,\n"
     "  highest_s REAL NOT NULL,    -- the loads that it saw\n"
     "  lowest_s REAL NOT NULL,\n"
     "  total_s REAL NOT NULL\n"
     ")"},
    {2, "parameters",
     "CREATE TABLE parameters ( -- what auto stood for, from each time on\n"
     "  id INTEGER PRIMARY KEY,\n"
     "  time_ns INTEGER NOT NULL,\n"
     "  threshold_s REAL NOT NULL,\n"
     "  ratio REAL NOT NULL,\n"
     "  cost_s REAL NOT NULL,       -- that balancing adds to such a phase; 0 until measured\n"
     "  win_s REAL NOT NULL         -- that perfect balance would take off it\n"
     ")"},
    {2, "block_steps",
     "CREATE TABLE block_steps ( -- of a program on <fragtune/blocks.h>\n"
     "  block_set INTEGER NOT NULL, -- sets count from 0\n"
     "  step INTEGER NOT NULL,\n"
     "  rank INTEGER NOT NULL,\n"
     "  start_ns INTEGER NOT NULL,\n"
     "  end_ns INTEGER NOT NULL,\n"
     "  load_ns INTEGER NOT NULL,   -- of the rank's blocks\n"
     "  review_ns INTEGER NOT NULL, -- in planning and moving\n"
     "  exchanges INTEGER NOT NULL,\n"
     "  sent_bytes INTEGER NOT NULL, -- in messages to other ranks\n"
     "  moved_blocks INTEGER NOT NULL, -- that left the rank\n"
     "  moved_bytes INTEGER NOT NULL\n"
     ")"},
    {2, "blocks",
     "CREATE TABLE blocks ( -- each block in each step\n"
     "  block_set INTEGER NOT NULL,\n"
     "  step INTEGER NOT NULL,\n"
     "  block INTEGER NOT NULL,\n"
     "  rank INTEGER NOT NULL,\n"
     "  time_ns INTEGER NOT NULL,\n"
     "  bytes INTEGER NOT NULL\n"
     ")"},
    {2, "block_links",
     "CREATE TABLE block_links ( -- neighbours, listed anew in some steps\n"
     "  block_set INTEGER NOT NULL,\n"
     "  step INTEGER NOT NULL,\n"
     "  from_block INTEGER NOT NULL,\n"
     "  to_block INTEGER NOT NULL,\n"
     "  bytes INTEGER NOT NULL      -- in a usual step\n"
     ")"},
    {FT_ANY_VERSION_MAY_LACK, "block_births",
     "CREATE TABLE block_births ( -- blocks that another's kernel or receiver added\n"
     "  block_set INTEGER NOT NULL,\n"
     "  step INTEGER NOT NULL,\n"
     "  block INTEGER NOT NULL,\n"
     "  parent INTEGER NOT NULL\n"
     ")"},
    {FT_ANY_VERSION_MAY_LACK, "block_ends",
     "CREATE TABLE block_ends ( -- blocks that ran in a step, and were then removed\n"
     "  block_set INTEGER NOT NULL,\n"
     "  step INTEGER NOT NULL,\n"
     "  block INTEGER NOT NULL,\n"
     "  time_ns INTEGER NOT NULL    -- in `blocks`, the rank's new blocks share it evenly\n"
     ")"},
    {FT_ANY_VERSION_MAY_LACK, "block_moves",
     "CREATE TABLE block_moves ( -- at the end of a step\n"
     "  block_set INTEGER NOT NULL,\n"
     "  step INTEGER NOT NULL,\n"
     "  block INTEGER NOT NULL,\n"
     "  to_rank INTEGER NOT NULL\n"
     ")"},
    {FT_ANY_VERSION_MAY_LACK, "block_team",
     "CREATE TABLE block_team ( -- of blocks on subcommunicators: the runtime that ended last\n"
     "  place INTEGER PRIMARY KEY,  -- a rank in its communicator\n"
     "  rank INTEGER NOT NULL\n"
     ")"},
    {FT_ANY_VERSION_MAY_LACK, "command",
     "CREATE TABLE command ( -- one row, if `fragtune record` saw it end\n"
     "  elapsed_ns INTEGER NOT NULL -- its wall time, with all before and after MPI\n"
     ")"},
    {2, "stretches",
     "CREATE TABLE stretches ( -- when all ranks kept detail; no rows if they always did\n"
     "  start_ns INTEGER NOT NULL,\n"
     "  end_ns INTEGER NOT NULL,\n"
     "  weight REAL NOT NULL        -- how many times a wait in it counts in `causes`\n"
     ")"},
    {2, "gap_steps",
     "CREATE TABLE gap_steps ( -- steps that stand for all those between two stretches\n"
     "  step INTEGER PRIMARY KEY,\n"
     "  start_ns INTEGER NOT NULL,\n"
     "  end_ns INTEGER NOT NULL,\n"
     "  hidden_ns REAL NOT NULL,    -- the estimated imbalance that its sums do not show\n"
     "  error_ns REAL NOT NULL      -- its part of the doubt in that, either way\n"
     ")"},
    {2, "lost_phases",
     "CREATE TABLE lost_phases ( -- phases that stand for those between two stretches\n"
     "  phase INTEGER PRIMARY KEY,\n"
     "  count INTEGER NOT NULL\n"
     ")"},
    {2, "functions",
     "CREATE TABLE functions (\n"
     "  id INTEGER PRIMARY KEY,\n"
     "  name TEXT NOT NULL,\n"
     "  location TEXT NOT NULL,\n"
     "  is_system INTEGER NOT NULL  -- of the C, C++, Fortran, OpenMP or MPI library\n"
     ")"},
    {2, "frames",
     "CREATE TABLE frames ( -- call stacks, as a tree\n"
     "  id INTEGER PRIMARY KEY,\n"
     "  caller INTEGER,             -- a lower id\n"
     "  function INTEGER NOT NULL,\n"
     "  location TEXT NOT NULL      -- file:line, or empty\n"
     ")"},
    {2, "samples",
     "CREATE TABLE samples ( -- of the stack, outside MPI\n"
     "  rank INTEGER NOT NULL,\n"
     "  thread INTEGER,             -- NULL for a helper, or -1 if nobody waited for it\n"
     "  time_ns INTEGER NOT NULL,\n"
     "  frame INTEGER NOT NULL,\n"
     "  weight_ns INTEGER NOT NULL, -- the time that it stands for\n"
     "  blocked INTEGER NOT NULL,\n"
     "  group_id INTEGER,\n"
     "  fragment INTEGER,\n"
     "  step INTEGER NOT NULL\n"
     ")"},
    {2, "call_streams",
     "CREATE TABLE call_streams ( -- each thread's calls and the links between them, for replay\n"
     "  id INTEGER PRIMARY KEY,     -- a thread has consecutive ones\n"
     "  rank INTEGER NOT NULL,\n"
     "  thread INTEGER NOT NULL,\n"
     "  bytes BLOB NOT NULL\n"
     ")"},
    {1, "counters",
     "CREATE TABLE counters (\n"
     "  id INTEGER PRIMARY KEY,\n"
     "  name TEXT NOT NULL,\n"
     "  unavailable TEXT            -- why it did not count\n"
     ")"},
    {1, "group_counters",
     "CREATE TABLE group_counters (\n"
     "  group_id INTEGER NOT NULL,\n"
     "  rank INTEGER NOT NULL,\n"
     "  counter INTEGER NOT NULL,\n"
     "  value INTEGER NOT NULL\n"
     ")"},
    {1, "rank_totals",
     "CREATE TABLE rank_totals ( -- this table and those below are sums over the whole run\n"
     "  rank INTEGER PRIMARY KEY,   -- times are summed over its timed threads\n"
     "  useful_ns INTEGER NOT NULL,\n"
     "  transfer_ns INTEGER NOT NULL,\n"
     "  overhead_ns INTEGER NOT NULL,\n"
     "  late_sender_ns INTEGER NOT NULL,\n"
     "  late_receiver_ns INTEGER NOT NULL,\n"
     "  collective_ns INTEGER NOT NULL,\n"
     "  idle_ns INTEGER NOT NULL,\n"
     "  other_wait_ns INTEGER NOT NULL,\n"
     "  migrations INTEGER NOT NULL -- of the fragments that it ran\n"
     ")"},
    {1, "call_totals",
     "CREATE TABLE call_totals (\n"
     "  rank INTEGER NOT NULL,\n"
     "  site INTEGER NOT NULL,\n"
     "  calls INTEGER NOT NULL,\n"
     "  time_ns INTEGER NOT NULL,\n"
     "  sent_bytes INTEGER NOT NULL\n"
     ")"},
    {1, "group_totals",
     "CREATE TABLE group_totals (\n"
     "  group_id INTEGER NOT NULL,\n"
     "  rank INTEGER NOT NULL,\n"
     "  fragments INTEGER NOT NULL,\n"
     "  total_ns INTEGER NOT NULL,\n"
     "  self_ns INTEGER NOT NULL,   -- without the regions inside\n"
     "  shortest_ns INTEGER NOT NULL,\n"
     "  longest_ns INTEGER NOT NULL,\n"
     "  squares_s2 REAL NOT NULL    -- the sum of the squared durations\n"
     ")"},
    {1, "group_histograms",
     "CREATE TABLE group_histograms (\n"
     "  group_id INTEGER NOT NULL,\n"
     "  from_ns INTEGER NOT NULL,   -- durations from this, to below the next column\n"
     "  to_ns INTEGER NOT NULL,\n"
     "  fragments INTEGER NOT NULL,\n"
     "  PRIMARY KEY (group_id, from_ns)\n"
     ") WITHOUT ROWID"},
    {1, "causes",
     "CREATE TABLE causes (\n"
     "  rank INTEGER NOT NULL,      -- that made others wait\n"
     "  group_id INTEGER,           -- NULL if it was itself inside MPI\n"
     "  wait_kind INTEGER NOT NULL,\n"
     "  wait_ns INTEGER NOT NULL\n"
     ")"},
    {2, "frame_totals",
     "CREATE TABLE frame_totals ( -- of the samples\n"
     "  rank INTEGER NOT NULL,\n"
     "  frame INTEGER NOT NULL,\n"
     "  time_ns INTEGER NOT NULL,\n"
     "  critical_ns INTEGER NOT NULL -- on the critical path of a plain program\n"
     ")"},
    {2, "culprits",
     "CREATE TABLE culprits ( -- `causes` by call stack\n"
     "  rank INTEGER NOT NULL,\n"
     "  frame INTEGER NOT NULL,\n"
     "  wait_ns INTEGER NOT NULL\n"
     ")"},
    {2, "rank_usage",
     "CREATE TABLE rank_usage ( -- parts of useful_ns, for ranks that finished\n"
     "  rank INTEGER PRIMARY KEY,\n"
     "  blocked_ns INTEGER NOT NULL,\n"
     "  descheduled_ns INTEGER NOT NULL,\n"
     "  team INTEGER NOT NULL,      -- its OpenMP threads, with the first\n"
     "  file_ns INTEGER,            -- reading and writing; these three come from samples\n"
     "  serial_ns INTEGER,          -- outside OpenMP's regions\n"
     "  parallel_ns INTEGER,        -- at work inside them, over all threads\n"
     "  takes_any_sender INTEGER NOT NULL\n"
     ")"},
    {2, "machine",
     "CREATE TABLE machine ( -- what the runtime measured of its first host\n"
     "  copy_bytes_per_s REAL NOT NULL\n"
     ")"},
    {2, "team_phases",
     "CREATE TABLE team_phases ( -- phase_ranks, for the last to end of several runtimes\n"
     "  phase INTEGER NOT NULL,\n"
     "  rank INTEGER NOT NULL,\n"
     "  place INTEGER NOT NULL,     -- its rank in the runtime's communicator\n"
     "  program_ns INTEGER NOT NULL,\n"
     "  begin_ns INTEGER NOT NULL,\n"
     "  wait_entry_ns INTEGER NOT NULL,\n"
     "  end_ns INTEGER NOT NULL\n"
     ")"},
    {2, "fixes",
     "CREATE TABLE fixes ( -- what changes would win, by replay\n"
     "  kind TEXT NOT NULL,         -- balance, speedup (twice as fast) or network (ideal)\n"
     "  function TEXT,              -- NULL for all of the work\n"
     "  gain_ns INTEGER NOT NULL\n"
     ")"},
    {1, "traffic",
     "CREATE TABLE traffic (\n"
     "  from_rank INTEGER NOT NULL,\n"
     "  to_rank INTEGER NOT NULL,\n"
     "  messages INTEGER NOT NULL,\n"
     "  bytes INTEGER NOT NULL\n"
     ")"},
    {1, "loads",
     "CREATE TABLE loads ( -- per step and per phase; a long run has several in a row\n"
     "  series TEXT NOT NULL,       -- step or phase\n"
     "  first INTEGER NOT NULL,\n"
     "  count INTEGER NOT NULL,\n"
     "  start_ns INTEGER NOT NULL,\n"
     "  end_ns INTEGER NOT NULL,\n"
     "  work_ns INTEGER NOT NULL,   -- over all ranks and threads\n"
     "  mean_ns REAL NOT NULL,      -- the ranks' mean load per worker, summed over the "
     "row's steps\n"
     "  max_ns REAL NOT NULL,       -- likewise the largest\n"
     "  heaviest_rank INTEGER NOT NULL\n"
     ")"},
};

const size_t ft_schema_table_count = sizeof ft_schema_tables / sizeof *ft_schema_tables;

const char ft_schema_views[] =
    "CREATE VIEW calls AS\n"
    "  SELECT rank, thread, call, function, location, start_ns + useful_ns AS start_ns,\n"
    "    wait_ns + transfer_ns + overhead_ns AS duration_ns, calls, wait_ns, cause_rank,\n"
    "    sent_bytes\n"
    "  FROM timeline JOIN sites ON sites.id = site;\n"
    "CREATE VIEW messages AS\n"
    "  SELECT rank AS from_rank, peer AS to_rank, sent_bytes AS bytes,\n"
    "    start_ns + useful_ns AS sent_ns, start_ns + useful_ns + flight_ns AS arrived_ns\n"
    "  FROM timeline WHERE peer IS NOT NULL\n"
    "  UNION ALL SELECT from_rank, to_rank, bytes, sent_ns, arrived_ns FROM transfers;\n";

const char ft_schema_indexes[] = "CREATE INDEX transfers_by_time ON transfers (sent_ns);\n"
                                 "CREATE INDEX decisions_by_time ON decisions (time_ns);\n"
                                 "CREATE INDEX outputs ON data (producer);\n";
