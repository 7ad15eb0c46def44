program simulation
   type grid
      real(8), allocatable :: cells(:, :)
   end type
   type(grid) :: mesh
   integer :: i, table(3, 4) = reshape([(i, i=1, 12)], [3, 4])
   allocate (mesh%cells(-1:0, 2))
   mesh%cells = 7
   call solve(table(:, 2), 3, table(3:1:-2, ::2), 'heat')
contains
   subroutine solve(column, size, corners, title)
      integer :: size, column(size), corners(:, :)
      character(len=*) :: title
      real, allocatable :: unused(:)
      complex :: phase
      phase = (1, -2)
      if (.not. allocated(unused)) call sleep(sum(column) + sum(corners) + 600*len(title))
   end subroutine
end program
