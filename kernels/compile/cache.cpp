#include "kernels/compile/cache.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "kernels/compile/files.hpp"

namespace pairmat {
namespace {

std::atomic<std::int64_t> compilations{0};

// An entry is this header, then the whole key, the binary, the log and the PTX.
struct Header {
  std::uint64_t checksum;
  std::array<std::uint64_t, 4> sizes;
};

std::uint64_t digest(std::string_view bytes) { return std::hash<std::string_view>{}(bytes); }

// An entry is code that we run, so nobody else may have written it.
std::optional<std::string> read_private(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (file.number() < 0 || fstat(file.number(), &status) != 0 || !S_ISREG(status.st_mode) ||
      status.st_uid != geteuid() || (status.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    return std::nullopt;
  }
  std::string bytes(static_cast<std::size_t>(status.st_size), '\0');
  if (read(file.number(), bytes.data(), bytes.size()) != status.st_size) return std::nullopt;
  return bytes;
}

std::optional<Compiled> read_entry(const std::string& path, std::string_view key) {
  const std::optional<std::string> bytes = read_private(path);
  Header header{};
  if (!bytes || bytes->size() < sizeof header) return std::nullopt;
  std::memcpy(&header, bytes->data(), sizeof header);
  std::string_view rest = *bytes;
  if (header.checksum != digest(rest.substr(sizeof header.checksum))) return std::nullopt;
  rest.remove_prefix(sizeof header);
  std::array<std::string, 4> parts;
  for (std::size_t k = 0; k < parts.size(); ++k) {
    parts[k] = rest.substr(0, header.sizes[k]);
    rest.remove_prefix(parts[k].size());
  }
  if (parts[0] != key) return std::nullopt;
  return Compiled{std::move(parts[1]), std::move(parts[2]), std::move(parts[3])};
}

void write_entry(const std::filesystem::path& path, const std::string& key,
                 const Compiled& compiled) {
  Header header{0, {key.size(), compiled.binary.size(), compiled.log.size(), compiled.ptx.size()}};
  std::string bytes(reinterpret_cast<const char*>(&header), sizeof header);
  bytes += key + compiled.binary + compiled.log + compiled.ptx;
  header.checksum = digest(std::string_view(bytes).substr(sizeof header.checksum));
  std::memcpy(bytes.data(), &header, sizeof header);

  std::error_code ignored;
  if (std::filesystem::create_directories(path.parent_path(), ignored)) {
    std::filesystem::permissions(path.parent_path(), std::filesystem::perms::owner_all, ignored);
  }
  std::string temporary = path.string() + ".XXXXXX";
  const Descriptor file(mkostemp(temporary.data(), O_CLOEXEC));
  if (file.number() < 0) return;
  if (!file.write_all(bytes) || std::rename(temporary.c_str(), path.c_str()) != 0) {
    unlink(temporary.c_str());
  }
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace

std::string cache_directory() {
  if (std::string path = environment("PAIRMAT_CACHE_DIR"); !path.empty()) return path;
  if (std::string path = environment("XDG_CACHE_HOME"); !path.empty()) return path + "/pairmat";
  if (std::string path = environment("HOME"); !path.empty()) return path + "/.cache/pairmat";
  return "";
}

std::int64_t compilation_count() { return compilations; }

Compiled compile_cached(const Compiler& compiler, const Source& source) {
  const std::string key = fmt::format("{}\n{}\n{}\n{}\n{}", PAIRMAT_VERSION, compiler.identity(),
                                      embedded_headers_digest(), source.line_info, source.text);
  const std::string directory = cache_directory();
  const std::string path = fmt::format("{}/{:016x}.code", directory, digest(key));
  if (!directory.empty()) {
    if (std::optional<Compiled> cached = read_entry(path, key)) return std::move(*cached);
  }
  ++compilations;
  Compiled compiled = compiler.compile(source, embedded_headers());
  if (!directory.empty()) write_entry(path, key, compiled);
  return compiled;
}

}  // namespace pairmat
