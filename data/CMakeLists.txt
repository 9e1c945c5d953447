find_package(HDF5 1.10 REQUIRED COMPONENTS C)
find_package(ZLIB REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(pairmat_data STATIC ${sources})
target_include_directories(pairmat_data PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(pairmat_data PUBLIC fmt::fmt PRIVATE HDF5::HDF5 ZLIB::ZLIB Threads::Threads)
set_property(TARGET HDF5::HDF5 PROPERTY IMPORTED_GLOBAL TRUE)

# Most of these files only find their way around metadata, and build in half the time this way.
# A file with options of its own leaves the unity build, so those are the few that do the work.
target_compile_options(pairmat_data PRIVATE $<$<NOT:$<CONFIG:None,Debug>>:-O1>)
list(FILTER sources INCLUDE REGEX "/(array|window|parallel_read|clouds|summary)[.]cpp$")
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
