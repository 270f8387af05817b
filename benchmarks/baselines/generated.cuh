// Loads the libraries that gpuopt generated, to run beside the baselines.
#pragma once
#include <dlfcn.h>

#include <filesystem>
#include <functional>
#include <set>
#include <stdexcept>

#include "common.cuh"

// A baseline or a generated variant of a workload with parameters P.
template <class... P> struct Contender {
    std::string name;
    std::function<void(P..., cudaStream_t)> launch;
};

// Adds F_device of each `libraries`/F/VARIANT/libF.so. Its errors become std::runtime_error.
template <class... P>
void add_generated(std::vector<Contender<P...>> &contenders, const std::filesystem::path &libraries, const std::string &workload)
{
    if (libraries.empty() || !exists(libraries / workload)) return;
    std::filesystem::directory_iterator listing(libraries / workload);
    for (auto &folder : std::set<std::filesystem::path>(begin(listing), end(listing))) {
        void *library = dlopen((folder / ("lib" + workload + ".so")).c_str(), RTLD_NOW | RTLD_LOCAL);
        if (!library) std::fprintf(stderr, "%s\n", dlerror()), std::exit(2);
        auto *device = (int (*)(P..., void *))dlsym(library, (workload + "_device").c_str());
        auto *last_error = (const char *(*)())dlsym(library, (workload + "_last_error").c_str());
        CHECK(!device || !last_error);
        contenders.push_back({folder.filename().string(), [=](P... args, cudaStream_t stream) {
                                  if (device(args..., stream)) throw std::runtime_error(last_error());
                              }});
    }
}
