// The C signature of the functions that the tests run. It goes in front of their text.
!bytes = memref<?xi8>
#m = #gpuopt.argument<value = "m">
#n = #gpuopt.argument<value = "n">
#k = #gpuopt.argument<value = "k">
#a = #gpuopt.argument<value = "a", element_bytes = 1>
#b = #gpuopt.argument<value = "b", element_bytes = 1>
#c = #gpuopt.argument<value = "c", element_bytes = 1>
#interface = #gpuopt.interface<result = "void", parameters = [
  #gpuopt.parameter<name = "m", declaration = "long m">,
  #gpuopt.parameter<name = "n", declaration = "long n">,
  #gpuopt.parameter<name = "k", declaration = "long k">,
  #gpuopt.parameter<name = "a", declaration = "const void *a">,
  #gpuopt.parameter<name = "b", declaration = "const void *b">,
  #gpuopt.parameter<name = "c", declaration = "void *c">]>
