#include "plugin/coordinates.hpp"

namespace pairmat {
namespace {

bool has_no_gaps(const pairmat_array& array) {
  const pairmat_array compact = compact_like(array, nullptr, PAIRMAT_HOST);
  return array.row_stride == compact.row_stride &&
         (array.columns == 1 || array.column_stride == compact.column_stride);
}

}  // namespace

Coordinates::Coordinates(const pairmat_array& given, std::string name, const ArrayReader& reader,
                         bool for_a_tree)
    : name_(std::move(name)), device_(reader.device) {
  check_form(given, name_);
  if (!for_a_tree || is_empty(given) || has_complex_type(given) || !has_no_gaps(given)) {
    on_host_ = reader.real(given, name_);
    kept_ = on_host_.view();
    return;
  }
  check_data(given, name_, device_);
  buffer_ = device_.allocate(compact_bytes(given));
  kept_ = compact_like(given, buffer_.as(), device_.facts().gpu() ? PAIRMAT_DEVICE : PAIRMAT_HOST);
  if (pairmat::on_device(given)) reader.queue.wait_for_device();
  reader.queue.copy(buffer_.as(), given.data, buffer_.bytes);
  reader.queue.wait();
}

const HostArray& Coordinates::on_host() const {
  if (buffer_.bytes == 0) return on_host_;
  const std::scoped_lock lock(mutex_);
  if (on_host_.numbers.empty()) {
    const std::unique_ptr<Queue> queue = device_.make_queue();
    const QueueTurn turn(*queue);
    on_host_ = ArrayReader{device_, *queue}.real(kept_, name_);
  }
  return on_host_;
}

Coordinates::OnDevice Coordinates::on_device(Queue& queue) const {
  OnDevice result{buffer_.bytes != 0 ? buffer_ : upload(device_, queue, on_host_.numbers),
                  strided(kept_)};
  result.points.data = result.owner.as();
  return result;
}

}  // namespace pairmat
