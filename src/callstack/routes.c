/* A route is drawn from its end, by choosing caller after caller by count
   until one is outside the cycle, or until the hub is left by the trunk.  */

#include "callstack/routes.h"

#include <math.h>

#include "base/sort.h"
#include "callstack/hub.h"
#include "callstack/paths.h"
#include "callstack/trunk.h"

enum
{
  /* After this many steps a route takes the likeliest way out.  */
  MOST_STEPS = 64,

  /* How often a caller is drawn in the hope of one that is new to the route:
     real stacks repeat themselves less than chance would have them.  */
  TRIES = 4
};

/* The odds that the hub's invocation is the long one.  */
static const double ODDS_OF_TRUNK = 3;

/* With more calls than this within a cycle for each that enters, a route that
   went by count alone would wander through all of it.  */
static const double MOST_GROWTH = 512;

/* Chances are fractions of 2^62.  Turning a dial by the golden section of
   that visits each part of the range in proportion to its width.  */
static const uint64_t CERTAIN = (uint64_t)1 << 62;
static const uint64_t DIAL_TURN = 0x278dde6e5fd29f05;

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
  uint64_t dial;
  uint32_t first_choice, choice_count;
  uint32_t latest_draw; /* That passed through it.  */
  route_uid likeliest;
};

/* What is needed only to make the choices.  */
struct plan
{
  struct routes *routes;
  uint32_t hub;
  route_uid trunk;
  struct paths paths; /* A cost is minus the logarithm of a chance.  */
};

static route_uid
extend (struct routes *routes, route_uid route, uint64_t edge)
{
  return uid_table_push (&routes->table, route, 0, edge);
}

static uint64_t
index_of (const struct routes *routes, const struct edge *edge)
{
  return (uint64_t)(edge - routes->cycle->adjacency->graph->edges.items);
}

static route_uid
trunk_route (struct routes *routes, uint32_t hub, const struct image *image)
{
  AUTO_VECTOR edge_list trunk = { 0 };
  trunk_find (routes->cycle, hub, image, &trunk);
  route_uid route
      = trunk.count ? STACK_EMPTY : extend (routes, STACK_EMPTY, NO_ADDRESS);
  while (trunk.count)
    route = extend (routes, route,
                    index_of (routes, trunk.items[--trunk.count]));
  return route;
}

/* The rarer an entry among the entries, the more each of its calls costs.  */
static double
caller_weight (const struct cycle *cycle, const struct caller *caller)
{
  return cycle_member (cycle, caller->node) == NOT_MEMBER
             ? sqrt ((double)caller->share * cycle->entering)
             : (double)caller->share;
}

static double
trunk_chance (void)
{
  return ODDS_OF_TRUNK / (ODDS_OF_TRUNK + 1);
}

/* Sum the weights of MEMBER's choices, and offer those that end a route.  */
static void
weigh_stop (struct plan *plan, uint32_t member)
{
  const struct cycle *cycle = plan->routes->cycle;
  struct stop *stop = &plan->routes->stops[member];
  FOR_EACH_CALLER (caller, cycle->adjacency, cycle->nodes[member])
    stop->weight += caller_weight (cycle, caller);
  if (member == plan->hub)
    {
      stop->weight *= ODDS_OF_TRUNK + 1;
      paths_offer (&plan->paths, member, NULL, -log (trunk_chance ()));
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
                            ? STACK_EMPTY
                            : routes->stops[previous].likeliest;
      routes->stops[*member].likeliest
          = via ? extend (routes, above, index_of (routes, via)) : plan->trunk;
    }
}

/* In a cycle with few entries, a caller's weight is multiplied by the chance
   of the best route to it, here relative to the best one to MEMBER.  */
static double
steering (const struct plan *plan, uint32_t member, uint32_t caller)
{
  const struct cycle *cycle = plan->routes->cycle;
  if (cycle->inner < MOST_GROWTH * cycle->entering)
    return 1;
  const struct path_end *to = plan->paths.to;
  return exp (to[member].cost - (caller == NOT_MEMBER ? 0 : to[caller].cost));
}

/* WEIGHTS has room for all MEMBER's choices.  */
static void
add_choices (struct plan *plan, uint32_t member, double *weights)
{
  struct routes *routes = plan->routes;
  const struct cycle *cycle = routes->cycle;
  struct stop *stop = &routes->stops[member];
  stop->first_choice = (uint32_t)routes->choices.count;
  FOR_EACH_CALLER (caller, cycle->adjacency, cycle->nodes[member])
    {
      struct choice choice = { .edge = caller->edge,
                               .caller = cycle_member (cycle, caller->node) };
      if (choice.caller == NOT_MEMBER)
        choice.route = extend (routes, STACK_EMPTY, caller->edge);
      VECTOR_PUSH (&routes->choices, choice);
      weights[stop->choice_count++] = caller_weight (cycle, caller)
                                      * steering (plan, member, choice.caller);
    }
  if (member == plan->hub)
    {
      VECTOR_PUSH (&routes->choices, (struct choice){ .route = plan->trunk });
      weights[stop->choice_count++] = stop->weight * trunk_chance ()
                                      * steering (plan, member, NOT_MEMBER);
    }

  double total = 0, before = 0;
  for (uint32_t i = 0; i < stop->choice_count; i++)
    total += weights[i];
  for (uint32_t i = 0; i < stop->choice_count; before += weights[i++])
    routes->choices.items[stop->first_choice + i].least
        = (uint64_t)(before / total * (double)CERTAIN);
}

void
routes_init (struct routes *routes, const struct cycle *cycle,
             const struct image *image)
{
  *routes = (struct routes){ .cycle = cycle,
                             .stops = XCNEWVEC (struct stop, cycle->size) };
  struct plan plan = { .routes = routes, .hub = hub_find (cycle) };
  if (plan.hub != NOT_MEMBER)
    plan.trunk = trunk_route (routes, plan.hub, image);
  paths_init (&plan.paths, cycle);
  for (uint32_t member = 0; member < cycle->size; member++)
    weigh_stop (&plan, member);
  find_likeliest (&plan);

  AUTO_VECTOR VECTOR (double) weights = { 0 };
  for (uint32_t member = 0; member < cycle->size; member++)
    {
      const struct adjacent *node
          = &cycle->adjacency->nodes[cycle->nodes[member]];
      VECTOR_RESERVE (&weights, node[1].first_caller - node->first_caller + 1);
      add_choices (&plan, member, weights.items);
    }
  paths_deinit (&plan.paths);
}

void
routes_deinit (struct routes *routes)
{
  uid_table_deinit (&routes->table);
  free (routes->stops);
  free (routes->choices.items);
}

route_uid
routes_likeliest (const struct routes *routes, uint32_t member)
{
  return routes->stops[member].likeliest;
}

static const struct choice *
choose (struct routes *routes, struct stop *stop)
{
  const struct choice *first = &routes->choices.items[stop->first_choice];
  const struct choice *choice = first;
  for (int try = 0; try < TRIES && stop->choice_count > 1; try++)
    {
      stop->dial = (stop->dial + DIAL_TURN) % CERTAIN;
      choice = first - 1
               + rank_by_key (first, stop->choice_count, sizeof *first,
                              offsetof (struct choice, least), stop->dial);
      if (choice->route
          || routes->stops[choice->caller].latest_draw != routes->draws)
        break;
    }
  return choice;
}

route_uid
routes_draw (struct routes *routes, uint32_t member)
{
  uint32_t edges[MOST_STEPS], count = 0;
  route_uid route = STACK_EMPTY;
  for (routes->draws++; !route && count < MOST_STEPS;)
    {
      routes->stops[member].latest_draw = routes->draws;
      const struct choice *choice = choose (routes, &routes->stops[member]);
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
