# cmake -DKERNELS=<kernels folder> -DOUTPUT=<folder> -P embed_kernels.cmake
# Writes the run-time headers and the built-ins' texts as C++ strings.

set(files "")
foreach(root_and_folder IN ITEMS "include;pairmat" ".;tiles")
  list(GET root_and_folder 0 root)
  list(GET root_and_folder 1 folder)
  get_filename_component(root ${KERNELS}/${root} ABSOLUTE)
  file(GLOB_RECURSE names RELATIVE ${root} ${root}/${folder}/*.hpp)
  foreach(name IN LISTS names)
    file(READ ${root}/${name} text)
    string(APPEND files "{\"${name}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
endforeach()
string(SHA256 digest "${files}")
file(WRITE ${OUTPUT}/embedded.cpp "#include \"kernels/compile/embedded.hpp\"
namespace pairmat {
static constexpr EmbeddedFile kFiles[] = {${files}};
std::span<const EmbeddedFile> embedded_headers() { return kFiles; }
const char* embedded_headers_digest() { return \"${digest}\"; }
}
")

set(definitions "")
set(list "")
file(GLOB builtins ${KERNELS}/builtin/*.hpp)
foreach(path IN LISTS builtins)
  get_filename_component(name ${path} NAME_WE)
  file(READ ${path} text)
  string(APPEND definitions "namespace builtin_${name} {
#include \"builtin/${name}.hpp\"
constexpr const char* kFileText = R\"embedded(${text})embedded\";
}
")
  string(APPEND list " builtin<builtin_${name}::Kernel>(\"${name}\", builtin_${name}::kFileText),")
endforeach()
file(WRITE ${OUTPUT}/builtin_list.inc.new "${definitions}#define PAIRMAT_BUILTINS${list}\n")
file(COPY_FILE ${OUTPUT}/builtin_list.inc.new ${OUTPUT}/builtin_list.inc ONLY_IF_DIFFERENT)
