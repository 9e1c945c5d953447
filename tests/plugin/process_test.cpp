// The library as a file, and what it needs from the machine: a cache folder and a compiler.
#include <gmock/gmock.h>

#include <cstdio>
#include <fstream>
#include <memory>
#include <numbers>
#include <sstream>

#include "tests/plugin/support.hpp"

namespace pairmat::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::StartsWith;

std::string quoted(const fs::path& path) { return "'" + path.string() + "'"; }
fs::path beside_this_program(const char* name) {
  return fs::read_symlink("/proc/self/exe").parent_path() / name;
}
fs::path library_file() { return beside_this_program("../lib/libpairmat.so"); }

// Starts at once. Its output includes standard error, where the library must print nothing.
class Command {
 public:
  explicit Command(const std::string& line) : pipe_(popen((line + " 2>&1").c_str(), "r")) {}

  std::string output() {
    std::string text;
    for (int c = 0; (c = std::fgetc(pipe_.get())) != EOF;) text += static_cast<char>(c);
    EXPECT_EQ(pclose(pipe_.release()), 0) << text;
    return text;
  }

 private:
  struct Close {
    void operator()(FILE* pipe) const { pclose(pipe); }
  };
  std::unique_ptr<FILE, Close> pipe_;
};

class Process : public OnBackend {
 protected:
  Command probe(const std::string& kernel = "1/r", const std::string& environment = "") const {
    return Command(environment + " PAIRMAT_CACHE_DIR=" + quoted(cache) + " " +
                   quoted(beside_this_program("plugin_probe")) + " " + GetParam().device + " " +
                   kernel);
  }

  // Checks the probe's answer and returns how often it compiled.
  static double compiles_of(Command command, double factor = 1) {
    const std::string json = command.output();
    EXPECT_THAT(json, StartsWith("{"));
    const Dense y(3, 1, [&](Index i, Index) { return number(json, "/y/" + std::to_string(i)); });
    EXPECT_TRUE(near(y, factor * Dense::column({2, 2, 1.5})));
    EXPECT_EQ(field(json, "/valid"), "1");
    return number(json, "/operator/compilations");
  }

  std::vector<fs::path> cached_files() const {
    std::vector<fs::path> files;
    for (const auto& entry : fs::recursive_directory_iterator(cache)) {
      if (entry.is_regular_file() && entry.file_size() > 0) files.push_back(entry.path());
    }
    return files;
  }

  const TemporaryFolder folder;
  fs::path cache = folder.path / "cache";
};
INSTANTIATE_TEST_SUITE_P(, Process, testing::ValuesIn(every_device()),
                         testing::PrintToStringParamName());

TEST_P(Process, EightShareAnEmptyCacheAndDamageCostsOnlyACompile) {
  std::vector<Command> running;
  for (int k = 0; k < 8; ++k) running.push_back(probe());
  double compiles = 0;
  for (Command& command : running) compiles += compiles_of(std::move(command));
  EXPECT_GT(compiles, 0);
  EXPECT_EQ(compiles_of(probe()), 0);
  EXPECT_EQ(fs::status(cache).permissions(), fs::perms::owner_all);

  for (const fs::path& file : cached_files()) fs::resize_file(file, fs::file_size(file) / 2);
  EXPECT_GT(compiles_of(probe()), 0);

  for (const fs::path& file : cached_files()) {
    std::fstream(file).seekp(static_cast<std::streamoff>(fs::file_size(file) / 2)) << "damage";
  }
  EXPECT_GT(compiles_of(probe()), 0);
  EXPECT_EQ(compiles_of(probe()), 0);
}

TEST_P(Process, AnUnwritableCacheCostsOnlyACompile) {
  // Below a plain file, since permissions do not stop root.
  cache = fs::path(folder.write("file", "kept")) / "cache";
  EXPECT_GT(compiles_of(probe()), 0);
  EXPECT_EQ(fs::file_size(folder.path / "file"), 4);
}

TEST_P(Process, BuiltInsRunAndValidateWithNoCompiler) {
  compiles_of(probe("laplace", "PAIRMAT_CXX=/no/such/compiler"), 1 / (4 * std::numbers::pi));
}

TEST_P(Process, AnExpressionNamesTheMissingCompiler) {
  EXPECT_THAT(probe("1/r", "PAIRMAT_CXX=/no/such/compiler").output(),
              testing::AllOf(StartsWith("status 5"), HasSubstr("PAIRMAT_CXX")));
}

TEST(LibraryFile, ExportsOnlyItsInterface) {
  std::istringstream names(
      Command("nm -D --defined-only --format=just-symbols " + quoted(library_file())).output());
  int count = 0;
  for (std::string name; names >> name; ++count) {
    EXPECT_THAT(name, testing::AnyOf(StartsWith("pairmat_"), StartsWith("PAIRMAT_")));
  }
  EXPECT_GE(count, 17);
}

TEST(LibraryFile, LinksNothingThatAHostBringsItself) {
  const std::string section = Command("readelf -d " + quoted(library_file())).output();
  EXPECT_THAT(section, HasSubstr("libc.so"));
  for (const char* name : {"hdf5", "libmpi", "petsc", "libcu", "libnv"}) {
    EXPECT_THAT(section, testing::Not(HasSubstr(name)));
  }
}

TEST(LibraryFile, LoadsWithDlopenAndChecksTheVersion) {
  const Library loaded = Library::load(library_file());
  const pairmat_api& api = loaded.api();
  EXPECT_EQ(api.struct_size, sizeof api);
  EXPECT_EQ(api.version, field(library().describe(), "/version"));
  EXPECT_EQ(api.apply, &pairmat_apply);
  EXPECT_EQ(pairmat_get_api(PAIRMAT_API_VERSION + 1), nullptr);
  EXPECT_TRUE(refused([] { Library::load("no-such.so"); }, PAIRMAT_SYSTEM_ERROR, {"no-such.so"}));
}

TEST(LibraryFile, AutoTakesTheGpuIfThereIsOne) {
  const std::string expected = every_device().size() > 1 ? "cuda:0" : "cpu";
  EXPECT_EQ(field(Operator(library(), on_line("1", {0})).describe(), "/device"), expected);
}

}  // namespace
}  // namespace pairmat::test
