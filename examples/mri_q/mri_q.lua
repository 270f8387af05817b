-- With the voxel loop outermost, the zeroing loop fuses with it and the sums stay in registers.
init("mri_q.c", "mri_q")

local threads = tunable("threads", {1024, 128, 256, 512})
local voxels = tunable("voxels", {2, 1, 4})
local chunk = tunable("chunk", {512, 1024})

permute(1, {"v", "k"})
fuse({0, 1}, 1)
tile_by_index(1, {"v"}, {threads * voxels}, {l1_control = "vv"}, {"vv", "v", "k"})
tile_by_index(1, {"v", "k"}, {threads, chunk}, {l1_control = "voxel", l2_control = "kk"},
              {"vv", "v", "kk", "k", "voxel"})
cudaize(1, "mri_q_gpu", {}, {block = {"vv"}, thread = {"v"}})
launch_bounds("mri_q_gpu", 1)
copy_to_shared(1, "k", "samples")
for _, own in ipairs {"x", "y", "z", "q_re", "q_im"} do
  copy_to_registers(1, "tx", own)
end
unroll(1, "k", tunable("unroll", {4, 8, 16, 32}), {jam = false})
