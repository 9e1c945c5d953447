// Opens a file, or says what it is instead and how to convert it.
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "data/error.hpp"
#include "data/hdf5/library.hpp"
#include "data/hdf5/object.hpp"

namespace pairmat::data::hdf5 {
namespace {

std::string first_bytes(const std::string& file) {
  std::string bytes(16, '\0');
  bytes.resize(
      std::ifstream(file, std::ios::binary).read(bytes.data(), std::ssize(bytes)).gcount());
  return bytes;
}

std::string python(const char* imports, const char* statement) {
  return fmt::format(R"(python3 -c 'import sys,h5py,{}; f=h5py.File(sys.argv[2],"x"); {}')",
                     imports, statement);
}

[[noreturn]] void refuse_other_format(const std::string& file) {
  const auto name_it = [&](const char* format, const std::string& converter) {
    refuse("{}: this is {}, not HDF5; convert it with: {} {} {}", file, format, converter,
           shell_word(file), shell_word(file + ".h5"));
  };
  const std::string start = first_bytes(file);
  const std::string extension = lower_case(std::filesystem::path(file).extension());
  if (start.starts_with("\x93NUMPY")) {
    name_it("a NumPy .npy file", python("numpy", R"(f["points"]=numpy.load(sys.argv[1]))"));
  }
  if (extension == ".npz") {
    name_it("a NumPy .npz file", python("numpy", "f.update(numpy.load(sys.argv[1]))"));
  }
  if (start.starts_with("MATLAB 5.0") || (extension == ".mat" && !start.starts_with("MATLAB 7"))) {
    name_it("a MATLAB .mat file older than version 7.3",
            python("scipy.io",
                   "f.update((k,v) for k,v in scipy.io.loadmat(sys.argv[1]).items() "
                   R"(if k[0]!="_"))"));
  }
  if (start.starts_with("CDF")) name_it("a classic netCDF file", "nccopy -k nc4");
  if (start.starts_with("\x0e\x03\x13\x01")) name_it("an HDF4 file", "h4toh5");
  const bool is_text = start.find_first_of(",;\t\n") != std::string::npos &&
                       start.find('\0') == std::string::npos && !start.starts_with('\x89');
  if (is_text || contains({".csv", ".tsv", ".txt"}, extension)) {
    name_it("CSV or other text",
            python("pandas", R"(f.update(pandas.read_csv(sys.argv[1],sep=None,engine="python",)"
                             R"(encoding="utf-8-sig").select_dtypes("number").items()))"));
  }
  refuse("{}: this is not an HDF5 file, or its start is damaged", file);
}

}  // namespace

bool has_hdf5_signature(const std::string& file) {
  const Lock lock;
  return H5Fis_hdf5(file.c_str()) > 0;
}

Object Object::open(const std::string& file) {
  struct stat status{};
  if (stat(file.c_str(), &status) != 0 || access(file.c_str(), R_OK) != 0) {
    refuse("{}: {}", file, std::generic_category().message(errno));
  }
  if (!S_ISREG(status.st_mode)) refuse("{}: this is not a regular file", file);
  if (status.st_size == 0) refuse("{}: the file is empty", file);

  const Lock lock;
  const Id opened(H5Fopen(file.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
  Id root(opened ? H5Gopen2(*opened, "/", H5P_DEFAULT) : H5I_INVALID_HID);
  if (root) return {std::move(root), file, "/"};

  const std::string cause = last_cause();
  const auto mentions = [&](const char* words) { return cause.find(words) != std::string::npos; };
  if (mentions("signature not found")) refuse_other_format(file);
  if (mentions("truncated file")) {
    refuse("{}: the file is truncated: it ends after {} bytes", file, status.st_size);
  }
  if (mentions("unable to lock") || mentions("already open for write")) {
    refuse("{}: the file is locked: a program is writing it, or has not closed it ({})", file,
           cause);
  }
  refuse("{}: the file is truncated or damaged ({})", file, cause);
}

}  // namespace pairmat::data::hdf5
