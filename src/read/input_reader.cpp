#include "read/input_reader.hpp"

#include <filesystem>
#include <mutex>
#include <utility>

#include "core/columns.hpp"
#include "core/parallel.hpp"
#include "core/processes.hpp"
#include "core/text.hpp"
#include "formats/power_hint.hpp"
#include "read/gpu_checks.hpp"
#include "read/read_inputs.hpp"
#include "signal/dropouts.hpp"
#include "signal/infer_times.hpp"
#include "signal/label_join.hpp"
#include "signal/mig.hpp"
#include "signal/part_rules.hpp"
#include "signal/stage.hpp"
#include "wattbridge/gpu_file.hpp"

namespace wattbridge {
namespace {

constexpr ReadReport::Change rows_out_of_range = {
    .verb = "left out", .noun = "row", .rest = "outside --since and --until", .is_routine = true};
constexpr ReadReport::Change process_rows = {
    .verb = "left out",
    .noun = "row",
    .rest = "of processes, which only a split of energy uses",
    .is_routine = true};

/// An input with a report of its own, so that several can be read at once.
struct OpenInput {
  std::unique_ptr<ReadContext> context;
  std::unique_ptr<SampleReader> reader{};
  bool has_times = false;
};

/// Adds what the input's name says, and clears dropouts. Rows of processes are no samples of a
/// board, so they are passed on only where `process_util` is asked for.
class CleaningStage : public Stage {
 public:
  CleaningStage(std::unique_ptr<SampleReader> source, const Input& input, bool is_one_run,
                ReadContext& context)
      : Stage(std::move(source)), context_(&context), identity_(input.identity) {
    const std::vector<std::string> names = Stage::columns();
    if (is_one_run && !input.run.empty() && !has_column(names, column::run)) {
      runs_are_files_ = identity_.emplace(column::run, input.run).second;
    }
    const bool has_range = context.options.since || context.options.until;
    if (has_range && !has_column(names, column::timestamp)) {
      throw Error(
          printable(input.name()) + ": there are no dates for --since and --until to select by",
          "Leave those flags out");
    }
  }

  std::vector<std::string> columns() const override {
    std::vector<std::string> names = Stage::columns();
    for (const auto& entry : identity_) names.push_back(entry.first);
    if (!keeps_processes()) std::erase(names, column::process_util);
    return in_table_order(std::move(names));
  }

  bool next(Samples& batch) override {
    do {
      if (!source().next(batch)) return false;
      if (batch.has(column::process_util) && !keeps_processes()) leave_out_processes(batch);
    } while (batch.empty());
    for (const auto& [name, text] : identity_) batch.add_text(name).fill(text);
    batch.set_runs_are_files(runs_are_files_);
    const bool is_kept = context_->options.keep_dropouts;
    if (!is_kept && !context_->is_raw) cleaner_.clean(batch, context_->report);
    batch.set_clean(is_kept || !context_->is_raw);
    return true;
  }

 private:
  bool keeps_processes() const {
    return has_column(context_->options.extra_columns, column::process_util);
  }

  void leave_out_processes(Samples& batch) {
    std::vector<std::size_t> kept;
    for (std::size_t row = 0; row < batch.size(); ++row) {
      if (!is_process_row(batch, row)) kept.push_back(row);
    }
    context_->report.count(process_rows, {}, batch.size() - kept.size());
    batch = batch.select(kept);
    batch.remove(column::process_util);
  }

  ReadContext* context_;
  std::map<std::string, std::string, std::less<>> identity_;
  bool runs_are_files_ = false;
  DropoutCleaner cleaner_;
};

void add_stages(OpenInput& opened, std::unique_ptr<LogParser> parser, const Input& input) {
  ReadContext& context = *opened.context;
  const LogTraits traits = parser->traits();
  std::unique_ptr<SampleReader> reader = with_part_rules(std::move(parser), context);
  const std::vector<std::string> names = reader->columns();
  const auto has = [&](std::string_view name) { return has_column(names, name); };
  const bool has_time = has(column::timestamp) || has(column::elapsed);
  const bool has_interval = context.options.interval_s.has_value();

  if (!has(column::power) && !has(column::energy)) remark_on_power(context);
  if (has(column::slice)) {
    reader = with_rebuilt_boards(std::move(reader), traits.batch_is_scrape, context);
  }
  if (has_time) {
    if (has_interval) context.report.add_remark("--interval has no effect on a log with times");
  } else if (has_interval || (traits.steady && has(column::energy) && has(column::power))) {
    reader = with_inferred_times(std::move(reader), traits.batch_is_scrape, context);
  } else if (traits.steady) {
    context.report.add_remark("the log has no times; pass --interval to give it some");
  }
  if (has_time && !has(column::device) && !has(column::device_uuid) && !has(column::host)) {
    context.report.add_routine_remark(
        "no column names the device, so all rows count as one board's");
  }
  // A table of unrelated measurements is no run, and neither is one scrape.
  const bool is_one_run = traits.steady || has_time || has_interval || !input.identity.empty();
  opened.reader = std::make_unique<CleaningStage>(std::move(reader), input, is_one_run, context);
  opened.has_times = has_time;
}

/// Names the part in rows that name none, from the GPU file beside their log.
class PartStage : public Stage {
 public:
  PartStage(std::unique_ptr<SampleReader> source, Gpu gpu, const InputReader::PartSink& sink)
      : Stage(std::move(source)), gpu_(std::move(gpu)), sink_(sink) {}

  bool next(Samples& batch) override {
    if (!source().next(batch)) return false;
    TextColumn& names = batch.add_text(column::gpu);
    for (std::size_t row = 0; row < batch.size(); ++row) {
      if (names.codes()[row] == 0) names.set(row, gpu_.name);
    }
    for (const std::string& name : names.dictionary().subspan(1)) {
      if (describes(gpu_, name)) sink_(name, gpu_);
    }
    return true;
  }

 private:
  Gpu gpu_;
  InputReader::PartSink sink_;
};

bool is_file(const Input& input) {
  std::error_code ignored;
  return input.path != "-" && std::filesystem::is_regular_file(input.path, ignored);
}

}  // namespace

/// Reads its inputs in turn, or several at once. Files are opened once for their columns and again
/// for their rows, so that thousands of them take no more memory and descriptors than one.
class InputReader::Sequence : public SampleReader {
 public:
  Sequence(const std::vector<std::string>& names, ReadContext& context,
           const InputReader::Opener& opener)
      : context_(&context), inputs_(list_inputs(names, context)), open_(inputs_.size()) {
    for (std::size_t k = 0; k < inputs_.size(); ++k) {
      const Input& input = inputs_[k];
      OpenInput opened = unopened();
      if (auto parser = opener ? opener(input.path, *opened.context) : nullptr) {
        context.report.add_zone_use({.has_zone = true});  // Servers count from 1970.
        servers_.push_back(parser.get());
        add_stages(opened, std::move(parser), {input.path});
      } else {
        opened = open(input);
      }
      const auto added = opened.reader->columns();
      columns_.insert(columns_.end(), added.begin(), added.end());
      columns_ = in_table_order(std::move(columns_));
      if (k > 0 && is_file(input)) continue;
      context.report.take(opened.context->report);
      open_[k] = std::move(opened);
    }
  }

  std::vector<std::string> columns() const override { return columns_; }

  bool next(Samples& batch) override {
    has_started_ = true;
    while (current_ < inputs_.size()) {
      const OpenInput& input = prepared(current_);
      const bool has_rows = input.reader->next(batch);
      context_->report.take(input.context->report);
      if (has_rows) {
        if (!is_whole_) keep_range(batch);
        if (!batch.empty()) return true;
      } else {
        const OpenInput closed = std::move(open_[current_++]);
      }
    }
    return false;
  }

  void read_whole(const PartSink& sink) {
    if (has_started_) return;
    for (RangeParser* server : servers_) server->prepare_for_energy();
    sink_ = sink;
    is_whole_ = true;
  }

  bool has_started() const { return has_started_; }

  void read_raw(std::size_t threads, const Consumer& consume) {
    has_started_ = true;
    std::vector<ReadReport> reports(inputs_.size());
    run_in_parallel(inputs_.size(), threads, [&](std::size_t k) {
      const OpenInput input = std::move(prepared(k));
      input.context->is_raw = input.has_times;
      input.context->threads = inputs_.size() == 1 ? threads : 1;
      consume(k, *input.reader, input.context->report);
      reports[k].take(input.context->report);
    });
    for (ReadReport& report : reports) context_->report.take(report);
    current_ = inputs_.size();
  }

 private:
  OpenInput unopened() const {
    return {std::make_unique<ReadContext>(ReadContext{context_->options})};
  }

  OpenInput open(const Input& input) const {
    OpenInput opened = unopened();
    add_stages(opened, open_log(input.lines(), *opened.context), input);
    return opened;
  }

  OpenInput& prepared(std::size_t k) {
    OpenInput& opened = open_[k];
    if (std::exchange(is_prepared_[k], 1) != 0) return opened;
    if (!opened.reader) opened = open(inputs_[k]);
    if (const auto beside = sink_ ? gpu_file_beside(inputs_[k].path) : std::nullopt) {
      opened.reader = std::make_unique<PartStage>(std::move(opened.reader), load_gpu(*beside),
                                                  [this](const std::string& name, const Gpu& gpu) {
                                                    const std::scoped_lock lock(sink_mutex_);
                                                    sink_(name, gpu);
                                                  });
    }
    return opened;
  }

  void keep_range(Samples& batch) const {
    const ReadOptions& options = context_->options;
    if (!options.since && !options.until) return;
    const auto times = batch.numbers(column::timestamp);
    std::vector<std::size_t> kept;
    for (std::size_t row = 0; row < times.size(); ++row) {
      const double time = times[row];
      if (time >= options.since.value_or(time) && time <= options.until.value_or(time)) {
        kept.push_back(row);
      }
    }
    context_->report.count(rows_out_of_range, {}, batch.size() - kept.size());
    if (kept.size() < batch.size()) batch = batch.select(kept);
  }

  ReadContext* context_;
  std::vector<Input> inputs_;
  std::vector<OpenInput> open_;
  std::vector<char> is_prepared_ = std::vector<char>(inputs_.size());
  std::vector<RangeParser*> servers_;  ///< Within `open_`.
  PartSink sink_;
  std::mutex sink_mutex_;
  std::vector<std::string> columns_;
  std::size_t current_ = 0;
  bool has_started_ = false;
  bool is_whole_ = false;
};

namespace {

/// Only time, place and power, so that a long log of a meter stays small.
std::pair<Samples, ZoneUse> read_labels(ReadContext& context) {
  const ReadOptions& options = context.options;
  ReadOptions own = {.on_invalid = options.on_invalid,
                     .date_order = options.date_order,
                     .utc_offset_s = options.utc_offset_s,
                     .time_zone = options.time_zone};
  if (!options.labels.column.empty()) own.columns.emplace(column::power, options.labels.column);
  if (!options.labels.unit.empty()) own.units.emplace(column::power, options.labels.unit);
  for (const ColumnSpec& spec : schema()) {
    if (spec.role == Role::counter) own.columns.emplace(spec.name, "");
  }
  InputReader reading({options.labels.path}, std::move(own));
  Samples labels = collect(reading);
  for (const std::string& finding : reading.report().findings()) {
    context.report.add_remark("in the labels, " + finding);
  }
  return {std::move(labels), reading.report().zone_use()};
}

}  // namespace

InputReader::InputReader(const std::vector<std::string>& inputs, ReadOptions options,
                         const Opener& opener)
    : context_{std::move(options)} {
  validate(context_.options);
  auto sequence = std::make_unique<Sequence>(inputs, context_, opener);
  sequence_ = sequence.get();
  reader_ = std::move(sequence);
  if (!context_.options.labels.path.empty()) {
    const auto [labels, zone_use] = read_labels(context_);
    reader_ = with_labels(std::move(reader_), labels, zone_use, context_);
  }
}

void InputReader::read_whole(const PartSink& sink) { sequence_->read_whole(sink); }

void InputReader::read_raw(std::size_t threads, const Consumer& consume) {
  // Labels are joined to one stream of clean rows.
  if (reader_.get() != sequence_ || sequence_->has_started()) return consume(0, *this, report());
  sequence_->read_raw(threads, consume);
}

}  // namespace wattbridge
