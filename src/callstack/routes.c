/* A route is drawn from its end, by choosing caller after caller by count
   until one is outside the cycle, or until the main loop is left by the entry
   path.  A member that is called less often than the cycle is entered likely
   belongs to the outermost turn, so its routes make only outward choices.  */

#include "callstack/routes.h"

#include <math.h>

#include "base/sort.h"
#include "callstack/entry_path.h"
#include "callstack/main_loop.h"
#include "callstack/paths.h"

enum
{
  /* After this many steps a route takes the likeliest way out.  */
  MOST_STEPS = 32
};

/* The chance that an invocation of the main loop is the long one.  */
static const double CHANCE_OF_ENTRY_PATH = 0.75;

/* A call that enters a cycle costs more than one made deep within it.  */
static const double WEIGHT_OF_ENTRY = 2;

/* With more calls than this within a cycle for each that enters, a route that
   went by count alone would wander through all of it, so it is steered to the
   way out in full; with fewer, by this power.  */
static const double MOST_GROWTH = 512, GENTLE_STEERING = 1.0 / 3;

/* Chances are fractions of 2^62.  Adding the golden section of that
   again and again visits each part of the range in proportion to its width. */
static const uint64_t CERTAIN = (uint64_t)1 << 62;
static const uint64_t GOLDEN_STEP = 0x278dde6e5fd29f05;

/* One way up from a member: EDGE from the member CALLER, or else the whole
   ROUTE.  It has the chances from LEAST up to the next choice's.  */
struct choice
{
  uint64_t least;
  uint32_t edge, caller;
  route_uid route;
};

struct stop
{
  double weight; /* Of all its choices.  */
  uint64_t last_draw;
  uint64_t outward; /* The chance of the first choices, which lead outward. */
  uint32_t first_choice, choice_count;
  route_uid likeliest;
};

/* What is needed only to make the choices.  */
struct plan
{
  struct routes *routes;
  uint32_t main_loop;
  route_uid entry_path;
  struct paths paths; /* A cost is minus the logarithm of a chance.  */

  /* The weight of one member's choices: before each, and in all.  */
  VECTOR (double) before;
  double total;
};

static hashval_t
hash_step (const void *item)
{
  const struct route_step *step = item;
  return iterative_hash_object (step->edge, step->parent);
}

static int
same_step (const void *one, const void *other)
{
  const struct route_step *a = one, *b = other;
  return a->edge == b->edge && a->parent == b->parent;
}

static route_uid
extend (struct routes *routes, route_uid route, uint64_t edge)
{
  struct route_step step = { edge, route, (route_uid)routes->steps.count };
  void **slot = htab_find_slot (routes->table, &step, INSERT);
  if (!*slot)
    {
      *slot = xmemdup (&step, sizeof step, sizeof step);
      VECTOR_PUSH (&routes->steps, *slot);
    }
  return ((struct route_step *)*slot)->uid;
}

static uint64_t
index_of (const struct routes *routes, const struct edge *edge)
{
  return (uint64_t)(edge - routes->cycle->adjacency->graph->edges.items);
}

static route_uid
entry_route (struct routes *routes, uint32_t main_loop,
             const struct image *image)
{
  AUTO_VECTOR edge_list entry_path = { 0 };
  entry_path_find (routes->cycle, main_loop, image, &entry_path);
  route_uid route = entry_path.count
                        ? ROUTE_EMPTY
                        : extend (routes, ROUTE_EMPTY, NO_ADDRESS);
  while (entry_path.count)
    route = extend (routes, route,
                    index_of (routes, entry_path.items[--entry_path.count]));
  return route;
}

static double
caller_weight (const struct cycle *cycle, const struct caller *caller)
{
  bool enters = cycle_member (cycle, caller->node) == NOT_MEMBER;
  return (double)caller->share * (enters ? WEIGHT_OF_ENTRY : 1);
}

/* Sum the weights of MEMBER's choices, and offer those that end a route.  */
static void
weigh_stop (struct plan *plan, uint32_t member)
{
  const struct cycle *cycle = plan->routes->cycle;
  struct stop *stop = &plan->routes->stops[member];
  FOR_EACH_CALLER (caller, cycle->adjacency, cycle->nodes[member])
    stop->weight += caller_weight (cycle, caller);
  if (member == plan->main_loop)
    {
      stop->weight /= 1 - CHANCE_OF_ENTRY_PATH;
      paths_offer (&plan->paths, member, NULL, -log (CHANCE_OF_ENTRY_PATH));
    }
  FOR_EACH_CALLER (caller, cycle->adjacency, cycle->nodes[member])
    if (cycle_member (cycle, caller->node) == NOT_MEMBER)
      paths_offer (&plan->paths, member,
                   &cycle->adjacency->graph->edges.items[caller->edge],
                   log (stop->weight / caller_weight (cycle, caller)));
}

static double
step_cost (const void *context, const struct edge *edge, uint32_t callee)
{
  const struct stop *stops = context;
  return log (stops[callee].weight / (double)edge->share);
}

static void
find_likeliest (struct plan *plan)
{
  struct routes *routes = plan->routes;
  paths_extend (&plan->paths, step_cost, routes->stops);
  VECTOR_FOR_EACH (member, &plan->paths.order)
    {
      const struct edge *via = plan->paths.to[*member].via;
      uint32_t previous = paths_previous (&plan->paths, *member);
      route_uid above = previous == NOT_MEMBER
                            ? ROUTE_EMPTY
                            : routes->stops[previous].likeliest;
      routes->stops[*member].likeliest
          = via ? extend (routes, above, index_of (routes, via))
                : plan->entry_path;
    }
}

/* How much cheaper the likeliest route to CALLER is than that to MEMBER.  */
static double
gain_by (const struct plan *plan, uint32_t member, uint32_t caller)
{
  const struct path_end *to = plan->paths.to;
  return to[member].cost - (caller == NOT_MEMBER ? 0 : to[caller].cost);
}

/* Steering multiplies a weight by the chance of the likeliest way on.  */
static void
add_choice (struct plan *plan, struct choice choice, double weight,
            double gain)
{
  const struct cycle *cycle = plan->routes->cycle;
  bool gently = plan->main_loop == NOT_MEMBER
                && cycle->inner < MOST_GROWTH * cycle->entering;
  VECTOR_PUSH (&plan->routes->choices, choice);
  VECTOR_PUSH (&plan->before, plan->total);
  plan->total += weight * exp (gently ? GENTLE_STEERING * gain : gain);
}

static bool
leads_outward (const struct plan *plan, uint32_t member, uint32_t caller)
{
  const struct path_end *to = plan->paths.to;
  return caller == NOT_MEMBER || to[caller].rank < to[member].rank;
}

/* Add those of MEMBER's callers that lead outward, or else the others.  */
static void
add_callers (struct plan *plan, uint32_t member, bool outward)
{
  const struct cycle *cycle = plan->routes->cycle;
  FOR_EACH_CALLER (caller, cycle->adjacency, cycle->nodes[member])
    {
      struct choice choice = { .edge = caller->edge,
                               .caller = cycle_member (cycle, caller->node) };
      if (outward != leads_outward (plan, member, choice.caller))
        continue;
      if (choice.caller == NOT_MEMBER)
        choice.route = extend (plan->routes, ROUTE_EMPTY, caller->edge);
      add_choice (plan, choice, caller_weight (cycle, caller),
                  gain_by (plan, member, choice.caller));
    }
}

static uint64_t
as_chance (double weight, double total)
{
  return (uint64_t)(weight / total * (double)CERTAIN);
}

static void
add_choices (struct plan *plan, uint32_t member)
{
  struct routes *routes = plan->routes;
  struct stop *stop = &routes->stops[member];
  stop->first_choice = (uint32_t)routes->choices.count;
  plan->before.count = 0;
  plan->total = 0;
  if (member == plan->main_loop)
    add_choice (plan, (struct choice){ .route = plan->entry_path },
                stop->weight * CHANCE_OF_ENTRY_PATH,
                gain_by (plan, member, NOT_MEMBER));
  add_callers (plan, member, true);
  double outward = plan->total;
  add_callers (plan, member, false);

  stop->outward = as_chance (outward, plan->total);
  VECTOR_FOR_EACH (before, &plan->before)
    routes->choices.items[stop->first_choice + stop->choice_count++].least
        = as_chance (*before, plan->total);
}

void
routes_init (struct routes *routes, const struct cycle *cycle,
             const struct image *image)
{
  *routes = (struct routes){ .cycle = cycle,
                             .stops = XCNEWVEC (struct stop, cycle->size) };
  routes->table = htab_create (0, hash_step, same_step, free);
  VECTOR_PUSH (&routes->steps, NULL);
  struct plan plan = { .routes = routes, .main_loop = main_loop_find (cycle) };
  if (plan.main_loop != NOT_MEMBER)
    plan.entry_path = entry_route (routes, plan.main_loop, image);
  paths_init (&plan.paths, cycle);
  for (uint32_t member = 0; member < cycle->size; member++)
    weigh_stop (&plan, member);
  find_likeliest (&plan);
  for (uint32_t member = 0; member < cycle->size; member++)
    add_choices (&plan, member);
  free (plan.before.items);
  paths_deinit (&plan.paths);
}

void
routes_deinit (struct routes *routes)
{
  htab_delete (routes->table);
  free (routes->steps.items);
  free (routes->stops);
  free (routes->choices.items);
}

route_uid
routes_likeliest (const struct routes *routes, uint32_t member)
{
  return routes->stops[member].likeliest;
}

static const struct choice *
choose (struct routes *routes, uint32_t member, bool only_outward)
{
  struct stop *stop = &routes->stops[member];
  const struct choice *first = &routes->choices.items[stop->first_choice];
  stop->last_draw = (stop->last_draw + GOLDEN_STEP) % CERTAIN;
  uint64_t chance = only_outward
                        ? scale_u64 (stop->last_draw, stop->outward, CERTAIN)
                        : stop->last_draw;
  return first - 1
         + rank_by_key (first, stop->choice_count, sizeof *first,
                        offsetof (struct choice, least), chance);
}

static bool
is_rare (const struct cycle *cycle, uint32_t member)
{
  uint64_t shares = cycle->adjacency->nodes[cycle->nodes[member]].shares;
  return (double)shares <= cycle->entering;
}

route_uid
routes_draw (struct routes *routes, uint32_t member)
{
  uint32_t edges[MOST_STEPS], count = 0;
  route_uid route = ROUTE_EMPTY;
  bool only_outward = is_rare (routes->cycle, member);
  while (!route && count < MOST_STEPS)
    {
      const struct choice *choice = choose (routes, member, only_outward);
      if (!(route = choice->route))
        {
          edges[count++] = choice->edge;
          member = choice->caller;
        }
    }
  if (!route)
    route = routes_likeliest (routes, member);
  while (count)
    route = extend (routes, route, edges[--count]);
  return route;
}
