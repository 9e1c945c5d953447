// Several threads each take a job from reading to writing, and take turns on the device. So while
// one product runs, the next files are being read and set up, and the last ones written.
#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <future>
#include <mutex>
#include <thread>

#include "cli/commands.hpp"
#include "cli/interrupt.hpp"
#include "cli/jobs.hpp"
#include "cli/provenance.hpp"
#include "cli/report.hpp"
#include "cli/tally.hpp"
#include "data/result.hpp"
#include "data/xdmf.hpp"

namespace pairmat::cli {
namespace {

// One job each for reading, the product and writing. Small ones spend longer in set-up and fsync
// than on a GPU, so more are needed to keep it busy.
constexpr std::int64_t least_in_flight = 3;
constexpr std::int64_t most_in_flight = 8;
constexpr std::int64_t bytes_in_flight = std::int64_t{256} << 20;

class Pipeline {
 public:
  explicit Pipeline(const ApplyRequest& request)
      : request_(request),
        outputs_(request),
        jobs_(request, outputs_),
        tally_(request.json, outputs_.is_batch()) {}

  int run() {
    std::vector<std::future<void>> helpers;
    const std::int64_t cores = std::thread::hardware_concurrency();
    const std::int64_t threads =
        outputs_.is_batch() ? std::clamp(cores, least_in_flight, most_in_flight) : 1;
    for (std::int64_t k = 1; k < threads; ++k) {
      helpers.push_back(std::async(std::launch::async, [this] { work(); }));
    }
    work();
    for (std::future<void>& helper : helpers) helper.get();
    return interrupted() ? exit_system : tally_.close();
  }

 private:
  void work() {
    while (std::optional<Job> job = admit()) {
      Outcome outcome;
      try {
        outcome = carry_out(*job);
      } catch (...) {
        outcome.failure = current_failure(job->file);
      }
      release();
      if (outcome.failure.status == exit_done || !interrupted()) tally_.add(*job, outcome);
    }
  }

  std::optional<Job> admit() {
    const std::lock_guard in_turn(jobs_mutex_);
    {
      std::unique_lock lock(room_mutex_);
      room_.wait(lock, [this] {
        // On the CPU the products are the bottleneck, and each thread that runs one keeps a team.
        const std::int64_t fitting = on_gpu_ ? bytes_in_flight / largest_job_ : 0;
        return in_flight_ < std::max(fitting, least_in_flight);
      });
      ++in_flight_;
    }
    std::optional<Job> job = interrupted() ? std::nullopt : jobs_.next();
    if (!job) release();
    return job;
  }

  void release() {
    const std::lock_guard lock(room_mutex_);
    --in_flight_;
    room_.notify_one();
  }

  Outcome carry_out(const Job& job) {
    if (job.failure) std::rethrow_exception(job.failure);
    if (!job.first_piece.empty()) return {{}, "it is part of the snapshot " + job.first_piece, {}};
    Settings settings = request_.settings;
    settings.step = job.step ? std::to_string(*job.step) : "";

    std::unique_lock compiler = wait_for_compiler();
    Problem problem = load_problem(settings, job.input, Need::everything);
    problem.expect_one_product();
    problem.options.check_products = true;
    if (request_.xdmf) data::check_viewable(problem.y_cloud.dimension(), job.output.filename());
    for (const std::string& piece : job.input.layout().pieces()) problem.files.insert(piece);
    outputs_.prepare(job.output, problem.files);
    const std::string digest = fingerprint(settings, problem);
    const Outputs::Action action = outputs_.decide(job.output, digest);
    if (action == Outputs::Action::skip) return {{}, job.output.string() + " is up to date", {}};
    // An unwritable folder should not cost a long product.
    {
      const data::PartialFile probe(job.output);
    }

    data::Result result{problem.new_y(), {}, problem.y_components, {}};
    const Json run = multiply(job, problem, result.y, std::move(compiler));
    require_finite(result.y);
    result.provenance = provenance(settings, job.file, run);
    result.provenance["fingerprint"] = digest;
    if (request_.xdmf) result.points = problem.y_points();
    problem = {};
    data::write_result(job.output, result, action == Outputs::Action::replace);
    return {run, "", {}};
  }

  // Until one operator is ready, jobs that went on side by side would each compile the same code.
  std::unique_lock<std::mutex> wait_for_compiler() {
    std::unique_lock alone(compiler_mutex_, std::defer_lock);
    if (!compiled_) alone.lock();
    if (compiled_ && alone) alone.unlock();
    return alone;
  }

  Json multiply(const Job& job, const Problem& problem, const data::Array& y,
                std::unique_lock<std::mutex> compiler) {
    const Stopwatch setup;
    Operator op(Library::linked(), problem.options);
    const Array x_view = problem.flat(problem.x());
    const Output y_view = problem.flat(y);
    op.prepare(x_view, y_view, {problem.operation});
    const double setup_seconds = setup.seconds();
    compiled_ = true;
    compiler = {};
    note_size(problem.bytes() + std::ssize(y.bytes()), op.shape().device_index >= 0);
    watch(op, [&](double fraction) { tally_.show_progress(job, fraction); });

    std::unique_lock device(device_mutex_);
    const Stopwatch product;
    op.apply(x_view, y_view, {problem.operation});
    const double apply_seconds = product.seconds();
    device.unlock();
    return describe_run(problem, op)
        .set("setup_seconds", setup_seconds)
        .set("apply_seconds", apply_seconds);
  }

  void note_size(std::int64_t bytes, bool on_gpu) {
    const std::lock_guard lock(room_mutex_);
    largest_job_ = std::max(largest_job_, bytes);
    on_gpu_ = on_gpu;
    room_.notify_one();
  }

  const ApplyRequest& request_;
  Outputs outputs_;
  Jobs jobs_;
  Tally tally_;

  std::mutex jobs_mutex_;
  std::mutex device_mutex_;
  std::mutex compiler_mutex_;
  std::atomic<bool> compiled_ = false;

  std::mutex room_mutex_;
  std::condition_variable room_;
  std::int64_t in_flight_ = 0;
  std::int64_t largest_job_ = 1;
  bool on_gpu_ = false;
};

}  // namespace

int run(const ApplyRequest& request) { return Pipeline(request).run(); }

}  // namespace pairmat::cli
