/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "cli/options.h"

#include <errno.h>
#include <getopt.h>

#include "base/ascii.h"

#define DEFAULT_EXPERIMENT "gmon.1.er"
#define LOWEST_RATE 0.001

enum
{
  THREAD_LIMIT = 1024,
  REPEAT_LIMIT = 100000
};

enum
{
  OPTION_BATCH = 256,
  OPTION_COMPARE,
  OPTION_EXE_PATH,
  OPTION_FILES_FROM,
  OPTION_FORCE,
  OPTION_FORMAT,
  OPTION_INFO,
  OPTION_INLINE,
  OPTION_JSON,
  OPTION_LOAD_BIAS,
  OPTION_PER_FILE,
  OPTION_RATE,
  OPTION_REPEAT,
  OPTION_RUN,
  OPTION_SERIES,
  OPTION_SHORT_NAMES,
  OPTION_STACKS,
  OPTION_SYMBOLS,
  OPTION_THRESHOLD,
  OPTION_WHOAMI,
  OPTION_EXPORT, /* Plus the export's format.  */
  OPTION_END = OPTION_EXPORT + EXPORT_COUNT
};

enum
{
  CONVERT = 1 << MODE_CONVERT,
  BATCH = 1 << MODE_BATCH,
  INFO = 1 << MODE_INFO,
  COMPARE = 1 << MODE_COMPARE,
  ANY_MODE = CONVERT | BATCH | INFO | COMPARE | 1 << MODE_TABLE
};

/* "-help" is -h with the argument "elp".  */
static const char short_options[] = ":o:O:a:j:h::V";

static const struct option_spec
{
  const char *name;
  int option;
  bool has_value;
  int modes; /* In any other, it would do nothing, so it is refused.  */
} specs[] = {
  { "batch", OPTION_BATCH, true, BATCH },
  { "info", OPTION_INFO, false, INFO },
  { "compare", OPTION_COMPARE, false, COMPARE },
  { "threshold", OPTION_THRESHOLD, true, COMPARE },
  { "run", OPTION_RUN, false, CONVERT },
  { "repeat", OPTION_REPEAT, true, CONVERT },
  { "output", 'o', true, CONVERT },
  { "overwrite", 'O', true, CONVERT },
  { "callgrind", OPTION_EXPORT + EXPORT_CALLGRIND, true, CONVERT },
  { "folded", OPTION_EXPORT + EXPORT_FOLDED, true, CONVERT },
  { "html", OPTION_EXPORT + EXPORT_HTML, true, CONVERT | BATCH | COMPARE },
  { "pprof", OPTION_EXPORT + EXPORT_PPROF, true, CONVERT },
  { "text", OPTION_EXPORT + EXPORT_TEXT, true, CONVERT },
  { "json", OPTION_JSON, false, ANY_MODE },
  { "archive", 'a', true, CONVERT | BATCH },
  { "inline", OPTION_INLINE, false, CONVERT | BATCH },
  { "per-file", OPTION_PER_FILE, false, CONVERT },
  { "short-names", OPTION_SHORT_NAMES, false, CONVERT | BATCH },
  { "stacks", OPTION_STACKS, true, CONVERT | BATCH },
  { "symbols", OPTION_SYMBOLS, true, CONVERT | INFO },
  { "format", OPTION_FORMAT, true, CONVERT | BATCH | INFO },
  { "rate", OPTION_RATE, true, CONVERT | BATCH | INFO },
  { "load-bias", OPTION_LOAD_BIAS, true, CONVERT | BATCH | INFO },
  { "force", OPTION_FORCE, false, CONVERT },
  { "exe-path", OPTION_EXE_PATH, true, BATCH },
  { "series", OPTION_SERIES, true, BATCH },
  { "files-from", OPTION_FILES_FROM, true, CONVERT | BATCH },
  { "jobs", 'j', true, CONVERT | BATCH },
  { "whoami", OPTION_WHOAMI, true, ANY_MODE },
  { "help", 'h', false, ANY_MODE },
  { "version", 'V', false, ANY_MODE },
};

void
options_print_help (const char *whoami, FILE *out)
{
  fprintf (out, "\
Usage: %1$s [OPTION...] [EXE [PROFILE...]]\n\
       %1$s [OPTION...] [EXE] [--repeat N] --run COMMAND [ARG...]\n\
       %1$s --batch OUTDIR [OPTION...] PATH...  convert an archive\n\
       %1$s --compare [--threshold PERCENT] BEFORE AFTER  what changed?\n\
       %1$s --info PROFILE [EXE]  describe PROFILE, and whether EXE fits\n\
Convert gprof profiles (gmon.out) of EXE (a.out) for gprofng (gmon.N.er).\n\
  -o, --output NAME.er     name the experiment; -O, --overwrite replaces one\n\
      --html FILE          write a page: a profile, overview or comparison\n\
      --text, --callgrind, --pprof, --folded FILE  export; - is stdout\n\
      --json               print the result for scripts, or NAME.er's table\n\
  -a, --archive on|off|src store code (default), no code, or sources too\n\
      --inline             show inlined functions as frames of their own\n\
      --per-file           keep profiles apart as threads; do not sum them\n\
      --short-names        leave out parameters and template arguments\n\
      --stacks MODE        inferred (default), or recorded: use arcs only\n\
      --symbols FILE       take symbols from a debug file, listing or map\n\
      --format NAME        settle the format of an ambiguous profile\n\
      --rate HZ            the true sampling rate, such as 1000 or 18.2\n\
      --load-bias ADDRESS  run-time minus link-time addresses\n\
      --force              convert even if the profile does not fit EXE\n\
      --exe-path DIR, --series REGEX  batch: more executables; a run's name\n\
      --files-from FILE    read PROFILEs or PATHs from FILE; - is stdin\n\
  -j, --jobs N             use up to N threads (default: all cores)\n\
Also -h, --help and -V, --version. \"man gp-gmon\" has more.\n",
           whoami);
}

static const char *
name_of (int option)
{
  const struct option_spec *spec = specs;
  while (spec->option != option)
    spec++;
  return spec->name;
}

static struct error *
parse_count (int option, const char *text, uint32_t limit, uint32_t *count)
{
  char *end;
  unsigned long long value = strtoull (text, &end, 10);
  if (!is_digit (*text) || *end || value < 1 || value > limit)
    return error_new ("--%s takes a whole number from 1 to %u, not '%s'",
                      name_of (option), limit, text);
  *count = (uint32_t)value;
  return NULL;
}

static struct error *
parse_rate (const char *text, double *rate)
{
  char *end;
  *rate = strtod (text, &end);
  if (text[strspn (text, "0123456789.")] || *end || *rate < LOWEST_RATE
      || *rate > UINT32_MAX)
    return error_new ("--rate takes a number from %g to %u, not '%s'",
                      LOWEST_RATE, UINT32_MAX, text);
  return NULL;
}

static struct error *
parse_threshold (const char *text, double *percent)
{
  char *end;
  *percent = strtod (text, &end);
  if (end == text || end != text + strspn (text, "0123456789.")
      || (*end && strcmp (end, "%") != 0))
    return error_new ("--threshold takes a percentage such as 5, not '%s'",
                      text);
  return NULL;
}

static struct error *
parse_stack_mode (const char *text, enum stack_mode *mode)
{
  bool is_recorded = strcmp (text, "recorded") == 0;
  if (!is_recorded && strcmp (text, "inferred") != 0)
    return error_new ("--stacks takes inferred or recorded, not '%s'", text);
  *mode = is_recorded ? STACKS_RECORDED : STACKS_INFERRED;
  return NULL;
}

/* Addresses are often copied with leading zeros and without 0x; those are
   neither octal nor safely decimal.  */
static struct error *
parse_bias (const char *text, struct bias *bias)
{
  char *end;
  const char *digits = text + (*text == '-');
  errno = 0;
  *bias = (struct bias){ true, strtoull (text, &end, 0) };
  if (!is_digit (*digits) || *end || errno
      || (digits[0] == '0' && is_digit (digits[1])))
    return error_new (
        "--load-bias takes an address such as 0x400000, not '%s'", text);
  return NULL;
}

static struct error *
parse_archive (const char *text, enum archive_level *archive)
{
  static const char *const words[] = {
    [ARCHIVE_OFF] = "off", [ARCHIVE_CODE] = "on", [ARCHIVE_SOURCES] = "src"
  };
  for (*archive = 0; *archive < ARRAY_SIZE (words); ++*archive)
    if (strcmp (text, words[*archive]) == 0)
      return NULL;
  return error_new ("-a takes on, off or src, not '%s'", text);
}

static struct error *
set_once (const char **field, int option, const char *value)
{
  if (*field && (option == 'o' || option == 'O'))
    return error_new ("-o or -O can be given only once");
  if (*field)
    return error_new ("--%s can be given only once", name_of (option));
  *field = value;
  return NULL;
}

static struct error *
take_option (struct options *options, int option, const char *value)
{
  struct settings *settings = &options->settings;
  struct output_names *outputs = &options->outputs;

  if (option >= OPTION_EXPORT)
    return set_once (&outputs->exports[option - OPTION_EXPORT], option, value);
  switch (option)
    {
    case 'o':
    case 'O':
      outputs->naming = option == 'O' ? NAMING_REPLACE : NAMING_KEEP;
      return set_once (&outputs->experiment, option, value);
    case 'a':
      return parse_archive (value, &settings->archive);
    case 'j':
      return parse_count (option, value, THREAD_LIMIT,
                          &options->batch.threads);
    case 'h':
      return !*value || strcmp (value, "elp") == 0
                 ? NULL
                 : error_new ("unknown option '-h%s'", value);
    case OPTION_BATCH:
      return set_once (&options->batch.output, option, value);
    case OPTION_STACKS:
      return parse_stack_mode (value, &settings->stack_mode);
    case OPTION_SYMBOLS:
      return set_once (&options->symbols, option, value);
    case OPTION_SERIES:
      return set_once (&options->series, option, value);
    case OPTION_FORMAT:
      return input_check_format (settings->hints.format = value);
    case OPTION_RATE:
      return parse_rate (value, &settings->hints.rate);
    case OPTION_REPEAT:
      return parse_count (option, value, REPEAT_LIMIT, &options->repeat);
    case OPTION_THRESHOLD:
      return parse_threshold (value, &options->threshold);
    case OPTION_LOAD_BIAS:
      return parse_bias (value, &settings->bias);
    case OPTION_EXE_PATH:
      text_list_add (&options->batch.program_paths, "%s", value);
      break;
    case OPTION_FILES_FROM:
      text_list_add (&options->batch.lists, "%s", value);
      break;
    case OPTION_WHOAMI:
      options->whoami = value;
      break;
    default:
      break;
    }
  return NULL;
}

#define USE_TEXT "Use --text - for its flat profile and call graph"

static const struct
{
  char letter;
  const char *name, *advice;
} gprof_options[] = {
  { 'b', "--brief", USE_TEXT },
  { 'p', "--flat-profile", USE_TEXT },
  { 'q', "--graph", USE_TEXT },
  { 'l', "--line", "Convert, and run: gprofng display text -lines NAME.er" },
  { 'A', "--annotated-source",
    "Convert, and run: gprofng display text -source FILE NAME.er" },
  { 'z', "--display-unused-functions",
    "Use --text - for the functions that ran, and nm for all" },
  { 's', "--sum", "Name all the profiles, and they are added up" },
};

static struct error *
bad_option (int problem, const char *word)
{
  if (problem == ':')
    return error_new ("%s needs a value", word);
  AUTO_FREE char *name = optopt ? xasprintf ("-%c", optopt)
                                : xstrndup (word, strcspn (word, "="));
  for (size_t i = 0; i < ARRAY_SIZE (gprof_options); i++)
    if (optopt == gprof_options[i].letter
        || strcmp (name, gprof_options[i].name) == 0)
      return error_advise (error_new ("%s is an option of gprof", name),
                           gprof_options[i].advice, NULL);
  if (optopt && !has_prefix (word, "--"))
    return error_new ("unknown option '-%c'", optopt);
  return error_new ("unknown or ambiguous option '%s'", word);
}

static struct error *
check_mode (const bool *given, enum mode mode)
{
  static const char *const names[] = { [MODE_BATCH] = "batch",
                                       [MODE_INFO] = "info",
                                       [MODE_COMPARE] = "compare",
                                       [MODE_TABLE] = "json NAME.er" };
  for (const struct option_spec *spec = specs;
       spec < specs + ARRAY_SIZE (specs); spec++)
    if (given[spec->option] && !(spec->modes & 1 << mode))
      return mode == MODE_CONVERT
                 ? error_new ("--%s needs --%s", spec->name,
                              spec->modes & BATCH ? "batch" : "compare")
                 : error_new ("--%s does not go with --%s", spec->name,
                              names[mode]);
  return NULL;
}

static struct error *
take_operands (struct options *options, char *const *operands, size_t count)
{
  struct output_names *outputs = &options->outputs;
  options->operands = options->batch.paths = operands;
  options->operand_count = options->batch.path_count = count;
  if (options->mode == MODE_BATCH && count == 0
      && options->batch.lists.count == 0)
    return error_new ("--batch needs an output folder and then a path to "
                      "search, or --files-from");
  if (options->mode == MODE_INFO && count > 2)
    return error_new (
        "--info takes one profile, and its executable if you like");
  if (options->mode == MODE_COMPARE && count != 2)
    return error_new ("--compare takes BEFORE and AFTER: experiments, "
                      "files that --json wrote, or gprof's reports");
  if (options->command && !*options->command)
    return error_new ("--run needs a command");
  if (options->command && (count > 1 || options->batch.lists.count))
    return error_new ("--run makes its own profiles, so only the executable "
                      "can be named before it");

  bool has_output = outputs->experiment;
  for (size_t i = 0; i < EXPORT_COUNT; i++)
    has_output |= outputs->exports[i] != NULL;
  if (!has_output)
    {
      outputs->experiment = DEFAULT_EXPERIMENT;
      outputs->naming = NAMING_NEXT;
    }
  return NULL;
}

/* Take what getopt_long has just made of WORD.  */
static struct error *
take_parsed (struct options *options, int option, const char *word)
{
  if (option == '?' || option == ':')
    return bad_option (option, word);
  if (optarg && !*optarg)
    return error_new ("--%s needs a value", name_of (option));
  return take_option (options, option, optarg ? optarg : "");
}

static enum mode
mode_of (const bool *given, char *const *operands, int count)
{
  struct stat status;
  if (given['h'])
    return MODE_HELP;
  if (given['V'])
    return MODE_VERSION;
  if (given[OPTION_BATCH])
    return MODE_BATCH;
  if (given[OPTION_COMPARE])
    return MODE_COMPARE;
  if (given[OPTION_INFO])
    return MODE_INFO;
  return given[OPTION_JSON] && count == 1 && stat (*operands, &status) == 0
                 && S_ISDIR (status.st_mode)
             ? MODE_TABLE
             : MODE_CONVERT;
}

struct error *
options_init (struct options *options, int argc, char **argv)
{
  bool given[OPTION_END] = { false };
  struct option long_options[ARRAY_SIZE (specs) + 1] = { 0 };
  for (size_t i = 0; i < ARRAY_SIZE (specs); i++)
    long_options[i] = (struct option){ specs[i].name,
                                       specs[i].has_value ? required_argument
                                                          : no_argument,
                                       NULL, specs[i].option };
  *options = (struct options){ .whoami = PACKAGE_NAME,
                               .repeat = 1,
                               .settings.archive = ARCHIVE_CODE };
  for (int option;
       (option = getopt_long (argc, argv, short_options, long_options, NULL))
       != -1;)
    {
      struct error *err = take_parsed (options, option, argv[optind - 1]);
      if (err)
        return err;
      given[option] = true;
      /* Hide the command from getopt_long, which still sorts what precedes. */
      if (option == OPTION_RUN)
        {
          options->command
              = argv + optind
                + (optind < argc && strcmp (argv[optind], "--") == 0);
          argc = optind;
        }
    }
  options->json = given[OPTION_JSON];
  options->has_threshold = given[OPTION_THRESHOLD];
  options->settings.force = given[OPTION_FORCE];
  options->settings.per_file = given[OPTION_PER_FILE];
  options->settings.inline_frames = given[OPTION_INLINE];
  options->settings.short_names = given[OPTION_SHORT_NAMES];
  options->batch.needs_pages
      = given[OPTION_BATCH] && given[OPTION_EXPORT + EXPORT_HTML];
  options->mode = mode_of (given, argv + optind, argc - optind);
  if (options->json && options->mode == MODE_CONVERT)
    options->outputs.exports[EXPORT_JSON] = "-";
  if (given['h'] || given['V'])
    return NULL;
  if (given[OPTION_REPEAT] && !given[OPTION_RUN])
    return error_new ("--repeat needs --run, and goes before it");
  struct error *err = check_mode (given, options->mode);
  return err ? err
             : take_operands (options, argv + optind, (size_t)(argc - optind));
}

void
options_deinit (struct options *options)
{
  text_list_deinit (&options->batch.lists);
  text_list_deinit (&options->batch.program_paths);
}
