-- A thread sums all samples for one voxel, while the samples stream through shared memory.
init("mri_fh.c", "mri_fh")

local threads = tunable("threads", {512, 128, 256})
tile_by_index({"v", "k"}, {threads, 512}, {l1_control = "vv", l2_control = "kk"},
              {"vv", "kk", "v", "k"})
cudaize("mri_fh_gpu", {}, {block = {"vv"}, thread = {"v"}})
for _, samples in ipairs {"kx", "ky", "kz", "rho_re", "rho_im"} do
  copy_to_shared("tx", samples)
end
for _, own in ipairs {"x", "y", "z", "fh_re", "fh_im"} do
  copy_to_registers("kk", own)
end
unroll("k", tunable("unroll", {8, 4}))
launch_bounds("mri_fh_gpu", 1)
