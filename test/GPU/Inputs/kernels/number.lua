init("kernels.c", "number")
cudaize("number_gpu", {}, {block = {"x", "y", "z"}})
