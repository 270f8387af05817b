-- mri_fh.lua with the hardware's sine and cosine, and several voxels a thread.
init("mri_fh.c", "mri_fh")
fast_math()

local threads = tunable("threads", {1024, 128, 256, 512})
local voxels = tunable("voxels", {2, 1, 4})
local chunk = tunable("chunk", {512, 1024})

tile_by_index({"v", "k"}, {threads * voxels, chunk}, {l1_control = "vv", l2_control = "kk"},
              {"vv", "kk", "v", "k"})
tile_by_index({"v"}, {threads}, {l1_control = "voxel"}, {"vv", "kk", "v", "k", "voxel"})
cudaize("mri_fh_gpu", {}, {block = {"vv"}, thread = {"v"}})
launch_bounds("mri_fh_gpu", 1)
for _, samples in ipairs {"kx", "ky", "kz", "rho_re", "rho_im"} do
  copy_to_shared("tx", samples)
end
for _, own in ipairs {"x", "y", "z", "fh_re", "fh_im"} do
  copy_to_registers("kk", own)
end
unroll("k", tunable("unroll", {8, 4, 16}), {jam = false})
