/* Properties of synthetic stacks, on random graphs and on extreme ones.  */

#include "base/sort.h"
#include "callstack/synth.h"
#include "check.h"

/* A node's code starts at its number times NODE_SIZE.  */
static const uint64_t NODE_SIZE = (uint64_t)1 << 32;

/* What a node's span says of its size, which the model takes as evidence.  */
static const uint64_t SMALL_BODY = 100, HUGE_BODY = 50000;

/* A graph, and what its stacks add up to.  */
struct trial
{
  struct graph graph;
  struct profile profile;
  uint64_t *edge_time; /* For each edge; a stack counts once for each use.  */
  uint64_t *root_time; /* For each node, as the outermost frame.  */
  uint64_t truncated_time;
  uint64_t depth;
};

static void
trial_deinit (struct trial *trial)
{
  free (trial->graph.nodes.items);
  free (trial->graph.edges.items);
  free (trial->graph.weights[METRIC_TIME].items);
  profile_deinit (&trial->profile);
  free (trial->edge_time);
  free (trial->root_time);
}

static uint32_t
node_at (uint64_t address)
{
  return (uint32_t)(address / NODE_SIZE);
}

static void
add_nodes (struct trial *trial, uint64_t count)
{
  for (uint64_t i = 0; i < count; i++)
    VECTOR_PUSH (
        &trial->graph.nodes,
        (struct span){ i * NODE_SIZE, i * NODE_SIZE + SMALL_BODY, NULL });
}

/* Each edge gets a site of its own.  */
static struct edge *
add_edge (struct trial *trial, uint32_t caller, uint32_t callee,
          uint64_t calls)
{
  uint64_t site = caller * NODE_SIZE + trial->graph.edges.count + 1;
  VECTOR_PUSH (&trial->graph.edges, (struct edge){ .site = site,
                                                   .calls = calls,
                                                   .share = calls,
                                                   .caller = caller,
                                                   .callee = callee });
  return VECTOR_LAST (&trial->graph.edges);
}

static void
add_time (struct trial *trial, uint32_t node, uint64_t value)
{
  weight_list *weights = &trial->graph.weights[METRIC_TIME];
  uint64_t address = node * NODE_SIZE + weights->count;
  VECTOR_PUSH (weights, (struct weight){ address, value, node });
}

/* Return the edge at SITE, which must lead to the node that has ADDRESS.  */
static size_t
edge_between (const struct graph *graph, uint64_t site, uint64_t address)
{
  size_t rank = VECTOR_RANK (&graph->edges, site, site);
  CHECK (rank > 0);
  CHECK_EQUAL (graph->edges.items[rank - 1].site, site);
  CHECK_EQUAL (graph->edges.items[rank - 1].callee, node_at (address));
  return rank - 1;
}

static void
follow_stack (struct trial *trial, const struct sample *sample)
{
  uint64_t time = sample->metric == METRIC_TIME ? sample->value : 0;
  uint64_t address = sample->address, depth = 1;
  stack_uid stack = sample->callers;
  for (; stack >= STACK_FIRST; depth++)
    {
      const struct frame *frame
          = uid_table_frame (&trial->profile.stacks, stack);
      trial->edge_time[edge_between (&trial->graph, frame->address, address)]
          += time;
      address = frame->address;
      stack = frame->parent;
    }
  if (stack == STACK_TRUNCATED)
    trial->truncated_time += time;
  else
    trial->root_time[node_at (address)] += time;
  trial->depth = max_u64 (trial->depth, depth + (stack == STACK_TRUNCATED));
}

static void
check_time_per_address (const struct trial *trial)
{
  const weight_list *weights = &trial->graph.weights[METRIC_TIME];
  AUTO_FREE uint64_t *time = XCNEWVEC (uint64_t, weights->count);
  VECTOR_FOR_EACH (sample, &trial->profile.samples)
    if (sample->metric == METRIC_TIME)
      {
        size_t rank = VECTOR_RANK (weights, address, sample->address);
        CHECK (rank && weights->items[rank - 1].address == sample->address);
        time[rank - 1] += sample->value;
      }
  for (size_t i = 0; i < weights->count; i++)
    CHECK_EQUAL (time[i], weights->items[i].value);
}

static void
check_calls_per_edge (const struct trial *trial)
{
  const struct graph *graph = &trial->graph;
  AUTO_FREE uint64_t *calls = XCNEWVEC (uint64_t, graph->edges.count);
  AUTO_FREE uint64_t *from_outside = XCNEWVEC (uint64_t, graph->nodes.count);
  VECTOR_FOR_EACH (sample, &trial->profile.samples)
    if (sample->metric == METRIC_CALLS)
      {
        CHECK_EQUAL (sample->address % NODE_SIZE, 0);
        if (sample->callers == STACK_EMPTY)
          {
            from_outside[node_at (sample->address)] += sample->value;
            continue;
          }
        uint64_t site
            = uid_table_frame (&trial->profile.stacks, sample->callers)
                  ->address;
        calls[edge_between (graph, site, sample->address)] += sample->value;
      }
  VECTOR_FOR_EACH (edge, &graph->edges)
    if (edge->caller == NODE_OUTSIDE)
      from_outside[edge->callee] -= edge->calls;
    else
      CHECK_EQUAL (calls[edge - graph->edges.items], edge->calls);
  for (size_t node = 0; node < graph->nodes.count; node++)
    CHECK_EQUAL (from_outside[node], 0);
}

/* Make the stacks, and check what holds for every graph.  */
static void
run (struct trial *trial)
{
  struct graph *graph = &trial->graph;
  VECTOR_SORT (&graph->edges, site);
  VECTOR_SORT (&graph->weights[METRIC_TIME], address);
  synth_stacks (graph, 7, &trial->profile);

  trial->edge_time = XCNEWVEC (uint64_t, graph->edges.count);
  trial->root_time = XCNEWVEC (uint64_t, graph->nodes.count);
  VECTOR_FOR_EACH (sample, &trial->profile.samples)
    {
      CHECK (sample->value > 0 && sample->thread == 7 && !sample->module);
      follow_stack (trial, sample);
    }
  CHECK (trial->depth <= STACK_DEPTH_LIMIT);
  check_time_per_address (trial);
  check_calls_per_edge (trial);
  for (size_t i = 0; i < graph->edges.count; i++)
    CHECK (graph->edges.items[i].share || !trial->edge_time[i]);
}

/* From 1 to 2^BITS, with every magnitude as likely as another.  */
static uint64_t
random_size (uint64_t *seed, unsigned bits)
{
  return 1 + random_below (seed, (uint64_t)1 << random_below (seed, bits + 1));
}

static void
add_random_graph (struct trial *trial, uint64_t *seed, bool acyclic)
{
  uint32_t count = (uint32_t)random_size (seed, 6);
  unsigned bits = (unsigned)random_size (seed, 5) + 20;
  add_nodes (trial, count);
  for (uint64_t i = random_below (seed, 4 * count); i > 0; i--)
    {
      uint32_t callee = (uint32_t)random_below (seed, count);
      uint32_t caller
          = (uint32_t)random_below (seed, acyclic ? callee + 1 : count);
      struct edge *edge
          = add_edge (trial, random_below (seed, 20) ? caller : NODE_OUTSIDE,
                      callee, random_size (seed, bits));
      if (!random_below (seed, 10))
        *(random_below (seed, 2) ? &edge->calls : &edge->share) = 0;
    }
  for (uint64_t i = random_below (seed, 2 * count); i > 0; i--)
    add_time (trial, (uint32_t)random_below (seed, count),
              random_size (seed, bits));
}

static void
random_graphs_are_conserved (void)
{
  for (uint64_t round = 0, seed = 1; round < 500; round++)
    {
      CLEANUP (trial_deinit) struct trial trial = { 0 };
      add_random_graph (&trial, &seed, false);
      run (&trial);
      CHECK_EQUAL (trial.truncated_time, 0);
    }
}

/* Each caller of NODE must have its share by count, to within rounding.  */
static void
check_sharing (const struct trial *trial, uint32_t node)
{
  const struct graph *graph = &trial->graph;
  uint64_t time = trial->root_time[node], shares = 0;
  VECTOR_FOR_EACH (edge, &graph->edges)
    if (edge->callee == node && edge->caller != node)
      {
        time += trial->edge_time[edge - graph->edges.items];
        shares += edge->share;
      }
  VECTOR_FOR_EACH (edge, &graph->edges)
    if (edge->callee == node && edge->caller != NODE_OUTSIDE)
      {
        uint64_t due = edge->caller == node || !shares
                           ? 0
                           : scale_u64 (time, edge->share, shares);
        CHECK (trial->edge_time[edge - graph->edges.items] - due <= 1);
      }
}

/* Whether NODE can reach itself through others.  */
static bool
is_in_cycle (const struct graph *graph, uint32_t node)
{
  AUTO_FREE bool *below = XCNEWVEC (bool, graph->nodes.count);
  for (size_t round = 0; round < graph->nodes.count; round++)
    VECTOR_FOR_EACH (edge, &graph->edges)
      if (edge->share && edge->caller != edge->callee
          && edge->caller != NODE_OUTSIDE
          && (edge->caller == node || below[edge->caller]))
        below[edge->callee] = true;
  return below[node];
}

static void
callers_share_by_count_outside_cycles (void)
{
  for (uint64_t round = 0, seed = 2; round < 600; round++)
    {
      CLEANUP (trial_deinit) struct trial trial = { 0 };
      add_random_graph (&trial, &seed, round % 2);
      run (&trial);
      for (uint32_t node = 0; node < trial.graph.nodes.count; node++)
        if (!is_in_cycle (&trial.graph, node))
          check_sharing (&trial, node);
    }
}

/* Return the percentage of METRIC that has NODE on its stack.  */
static uint64_t
percent_under (const struct trial *trial, uint32_t node, uint32_t metric)
{
  const struct uid_table *stacks = &trial->profile.stacks;
  uint64_t under = 0;
  VECTOR_FOR_EACH (sample, &trial->profile.samples)
    {
      bool found = node_at (sample->address) == node;
      for (stack_uid uid = sample->callers; uid >= STACK_FIRST;
           uid = uid_table_frame (stacks, uid)->parent)
        found |= node_at (uid_table_frame (stacks, uid)->address) == node;
      under += found && sample->metric == metric ? sample->value : 0;
    }
  return scale_u64 (under, 100, profile_total (&trial->profile, metric));
}

static void
a_shallow_cycle_is_shared_by_its_entries (void)
{
  enum
  {
    RARE,
    COMMON,
    EVEN,
    ODD,
    COUNT
  };
  CLEANUP (trial_deinit) struct trial trial = { 0 };
  add_nodes (&trial, COUNT);
  add_edge (&trial, RARE, EVEN, 100);
  add_edge (&trial, COMMON, EVEN, 300);
  add_edge (&trial, EVEN, ODD, 2000);
  add_edge (&trial, ODD, EVEN, 1800);
  add_time (&trial, EVEN, 1000000);
  add_time (&trial, ODD, 1000000);
  run (&trial);
  CHECK (percent_under (&trial, RARE, METRIC_TIME) - 23 <= 4);
  CHECK (percent_under (&trial, ODD, METRIC_TIME) > 70);
}

/* Declarations nest in parameter lists, but function bodies do not.  */
static void
a_member_rarer_than_the_entries_is_outermost (void)
{
  enum
  {
    PARSE_FILE,
    DECLARATION,
    PARAMETERS,
    BODY,
    COUNT
  };
  CLEANUP (trial_deinit) struct trial trial = { 0 };
  add_nodes (&trial, COUNT);
  add_edge (&trial, PARSE_FILE, DECLARATION, 2000);
  add_edge (&trial, DECLARATION, PARAMETERS, 2500);
  add_edge (&trial, PARAMETERS, DECLARATION, 6000);
  add_edge (&trial, DECLARATION, BODY, 1700);
  add_edge (&trial, BODY, DECLARATION, 10);
  add_time (&trial, BODY, 1000000);
  run (&trial);
  CHECK_EQUAL (percent_under (&trial, PARAMETERS, METRIC_TIME), 0);
}

/* A tree-walking interpreter, whose script is one loop.  */
static void
a_loop_that_makes_the_calls_has_the_time (void)
{
  enum
  {
    RUN_SCRIPT,
    EVALUATE,
    LOOP,
    ADD,
    COUNT
  };
  CLEANUP (trial_deinit) struct trial trial = { 0 };
  add_nodes (&trial, COUNT);
  add_edge (&trial, RUN_SCRIPT, EVALUATE, 1);
  add_edge (&trial, EVALUATE, LOOP, 1);
  add_edge (&trial, LOOP, EVALUATE, 100000);
  add_edge (&trial, EVALUATE, ADD, 200000);
  add_edge (&trial, ADD, EVALUATE, 200000);
  add_edge (&trial, ADD, EVALUATE, 200000);
  add_time (&trial, EVALUATE, 1000000);
  run (&trial);
  CHECK (percent_under (&trial, LOOP, METRIC_TIME) >= 99);
  CHECK (percent_under (&trial, LOOP, METRIC_CALLS) >= 99);
}

/* Nearly every call of this bytecode interpreter is from a sort, and the
   parser enters it more often than the script does.  */
static void
an_interpreter_is_not_under_its_callbacks (void)
{
  enum
  {
    PARSE,
    RUN_SCRIPT,
    INTERPRET,
    CALL,
    SORT,
    COUNT
  };
  CLEANUP (trial_deinit) struct trial trial = { 0 };
  add_nodes (&trial, COUNT);
  trial.graph.nodes.items[INTERPRET].end += HUGE_BODY;
  add_edge (&trial, PARSE, INTERPRET, 5);
  add_edge (&trial, RUN_SCRIPT, INTERPRET, 1);
  add_edge (&trial, INTERPRET, CALL, 3000000);
  add_edge (&trial, CALL, SORT, 50);
  add_edge (&trial, SORT, INTERPRET, 1000000);
  add_time (&trial, INTERPRET, 1000000);
  run (&trial);
  CHECK (percent_under (&trial, RUN_SCRIPT, METRIC_TIME) >= 99);
  CHECK (percent_under (&trial, SORT, METRIC_TIME) <= 30);
}

static void
a_cycle_without_entry_hangs_from_its_rarest_member (void)
{
  CLEANUP (trial_deinit) struct trial trial = { 0 };
  add_nodes (&trial, 3);
  add_edge (&trial, 0, 1, 2);
  add_edge (&trial, 1, 2, 50);
  add_edge (&trial, 2, 0, 50);
  add_time (&trial, 0, 1000);
  run (&trial);
  CHECK_EQUAL (trial.root_time[1], 1000);
}

static void
a_ladder_has_few_stacks (void)
{
  CLEANUP (trial_deinit) struct trial trial = { 0 };
  add_nodes (&trial, 122);
  for (uint32_t node = 0; node < 120; node++)
    for (uint32_t side = 0; side < 2; side++)
      add_edge (&trial, node, node / 2 * 2 + 2 + side, 1000);
  add_time (&trial, 121, (uint64_t)1 << 61);
  run (&trial);
  CHECK_EQUAL (trial.root_time[0], (uint64_t)1 << 60);
  CHECK (trial.profile.samples.count < 10000);
}

static void
a_long_chain_is_truncated (void)
{
  CLEANUP (trial_deinit) struct trial trial = { 0 };
  add_nodes (&trial, 5000);
  for (uint32_t node = 1; node < 5000; node++)
    add_edge (&trial, node - 1, node, 1);
  add_time (&trial, STACK_DEPTH_LIMIT - 2, 3);
  add_time (&trial, STACK_DEPTH_LIMIT - 1, 5);
  run (&trial);
  CHECK_EQUAL (trial.root_time[0], 3);
  CHECK_EQUAL (trial.truncated_time, 5);
}

/* Uncut, this would take WIDTH * LENGTH frames.  */
static void
many_callers_of_a_long_chain_stay_small (void)
{
  enum
  {
    WIDTH = 5000,
    LENGTH = 5000
  };
  CLEANUP (trial_deinit) struct trial trial = { 0 };
  add_nodes (&trial, WIDTH + LENGTH);
  for (uint32_t node = 0; node + 1 < WIDTH + LENGTH; node++)
    add_edge (&trial, node, node < WIDTH ? WIDTH : node + 1, 1);
  add_time (&trial, WIDTH + LENGTH - 1, 1000000);
  run (&trial);
  CHECK (trial.profile.stacks.frames.count < WIDTH * LENGTH / 16);
}

/* Every edge starts a stack, and each could run on to the bottom.  */
static void
a_deep_and_dense_graph_stays_small (void)
{
  CLEANUP (trial_deinit) struct trial trial = { 0 };
  uint64_t seed = 4;
  add_nodes (&trial, 6000);
  for (uint32_t node = 50; node < 6000; node++)
    {
      for (int i = 0; i < 5; i++)
        add_edge (&trial, node - 1 - (uint32_t)random_below (&seed, 50), node,
                  random_size (&seed, 4));
      add_time (&trial, node, 10000);
    }
  run (&trial);
  CHECK (trial.profile.stacks.frames.count < 100 * trial.graph.edges.count);
}

int
main (void)
{
  RUN (random_graphs_are_conserved);
  RUN (callers_share_by_count_outside_cycles);
  RUN (a_shallow_cycle_is_shared_by_its_entries);
  RUN (a_member_rarer_than_the_entries_is_outermost);
  RUN (a_loop_that_makes_the_calls_has_the_time);
  RUN (an_interpreter_is_not_under_its_callbacks);
  RUN (a_cycle_without_entry_hangs_from_its_rarest_member);
  RUN (a_ladder_has_few_stacks);
  RUN (a_long_chain_is_truncated);
  RUN (many_callers_of_a_long_chain_stay_small);
  RUN (a_deep_and_dense_graph_stays_small);
  return 0;
}
