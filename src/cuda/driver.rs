//! The few calls of CUDA's driver API that are needed, and the context that they run in.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::ptr::null_mut;
use std::sync::Arc;

use super::failure;
use crate::error::Result;

const LIBRARY: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

type Status = c_int;
type Handle = *mut c_void;

/// `CUDA_EXTERNAL_MEMORY_HANDLE_DESC`, with a file descriptor in its union.
#[repr(C)]
#[derive(Default)]
struct ExternalMemory {
    kind: c_uint,
    padding: c_uint,
    descriptor: c_int,
    rest_of_union: [c_uint; 3],
    size: u64,
    flags: c_uint,
    reserved: [c_uint; 16],
}

/// `CUDA_EXTERNAL_MEMORY_BUFFER_DESC`.
#[repr(C)]
#[derive(Default)]
struct ExternalBuffer {
    offset: u64,
    size: u64,
    flags: c_uint,
    reserved: [c_uint; 16],
}

macro_rules! driver {
    ($($field:ident = $symbol:literal ($($argument:ty),*);)*) => {
        struct Driver {
            $($field: unsafe extern "system" fn($($argument),*) -> Status,)*
        }

        impl Driver {
            fn load() -> Result<Self, libloading::Error> {
                // SAFETY: the library is NVIDIA's driver, and each type below is that of its symbol in `cuda.h`.
                unsafe {
                    // The driver starts threads, so it must never be unloaded.
                    let library = std::mem::ManuallyDrop::new(libloading::Library::new(LIBRARY)?);
                    Ok(Self { $($field: *library.get($symbol)?,)* })
                }
            }
        }
    };
}

driver! {
    init = b"cuInit" (c_uint);
    error_string = b"cuGetErrorString" (Status, *mut *const c_char);
    device_count = b"cuDeviceGetCount" (*mut c_int);
    device = b"cuDeviceGet" (*mut c_int, c_int);
    uuid = b"cuDeviceGetUuid_v2" (*mut [u8; 16], c_int);
    retain = b"cuDevicePrimaryCtxRetain" (*mut Handle, c_int);
    release = b"cuDevicePrimaryCtxRelease_v2" (c_int);
    push = b"cuCtxPushCurrent_v2" (Handle);
    pop = b"cuCtxPopCurrent_v2" (*mut Handle);
    synchronize = b"cuCtxSynchronize" ();
    allocate = b"cuMemAlloc_v2" (*mut u64, usize);
    free = b"cuMemFree_v2" (u64);
    upload = b"cuMemcpyHtoD_v2" (u64, *const u8, usize);
    download = b"cuMemcpyDtoH_v2" (*mut u8, u64, usize);
    copy = b"cuMemcpyDtoDAsync_v2" (u64, u64, usize, Handle);
    import = b"cuImportExternalMemory" (*mut Handle, *const ExternalMemory);
    map = b"cuExternalMemoryGetMappedBuffer" (*mut u64, Handle, *const ExternalBuffer);
    destroy_import = b"cuDestroyExternalMemory" (Handle);
}

impl Driver {
    fn start() -> Result<Self> {
        let driver = Self::load().map_err(|error| failure(format_args!("its driver cannot be loaded: {error}")))?;
        // SAFETY: no flags are defined, and the call may be repeated.
        driver.check(unsafe { (driver.init)(0) })?;
        Ok(driver)
    }

    fn check(&self, status: Status) -> Result<()> {
        if status == 0 {
            return Ok(());
        }
        let mut text = std::ptr::null();
        // SAFETY: the driver sets the pointer to a string that lasts, or to null for a status that it does not know.
        let text = unsafe {
            (self.error_string)(status, &mut text);
            if text.is_null() { c"unknown error" } else { CStr::from_ptr(text) }
        };
        Err(failure(format_args!("{} ({status})", text.to_string_lossy())))
    }

    /// What `call` writes to the place that it is given.
    fn output<T>(&self, mut value: T, call: impl FnOnce(*mut T) -> Status) -> Result<T> {
        self.check(call(&mut value)).map(|()| value)
    }

    fn count(&self) -> Result<u32> {
        // SAFETY: the pointer is that of a local.
        self.output(0, |count| unsafe { (self.device_count)(count) }).map(c_int::cast_unsigned)
    }

    fn device(&self, ordinal: u32) -> Result<c_int> {
        // SAFETY: the pointer is that of a local, and the driver checks the ordinal.
        self.output(0, |device| unsafe { (self.device)(device, ordinal.cast_signed()) })
    }
}

/// The primary context of a device, which PyTorch, JAX and CuPy use too.
pub(crate) struct Context {
    driver: Driver,
    pub ordinal: u32,
    device: c_int,
    /// As a number, since the driver lets any thread use it.
    handle: usize,
}

/// Memory that CUDA can address. It is freed when this is dropped.
pub(crate) struct Allocation {
    pub context: Arc<Context>,
    pub address: u64,
    /// The import that it is mapped from, or 0.
    import: usize,
}

impl Context {
    pub fn open(ordinal: u32) -> Result<Arc<Self>> {
        let driver = Driver::start()?;
        if ordinal >= driver.count()? {
            return Err(failure(format_args!("there is no device {ordinal}")));
        }
        let device = driver.device(ordinal)?;
        // SAFETY: the pointer is that of a local, and the device is one that the driver gave.
        let handle = driver.output(null_mut(), |handle| unsafe { (driver.retain)(handle, device) })?;
        Ok(Arc::new(Self { driver, ordinal, device, handle: handle.expose_provenance() }))
    }

    /// CUDA's number for the device that Vulkan knows by `uuid`, if CUDA can see it.
    pub fn ordinal_of(uuid: [u8; 16]) -> Result<Option<u32>> {
        let driver = Driver::start()?;
        for ordinal in 0..driver.count()? {
            let device = driver.device(ordinal)?;
            // SAFETY: as in `open`.
            if driver.output([0; 16], |found| unsafe { (driver.uuid)(found, device) })? == uuid {
                return Ok(Some(ordinal));
            }
        }
        Ok(None)
    }

    /// Runs `work` with this as the thread's context, and leaves the thread as it was.
    fn within<T>(&self, work: impl FnOnce(&Driver) -> Result<T>) -> Result<T> {
        // SAFETY: the context is retained for as long as `self` lives.
        self.driver.check(unsafe { (self.driver.push)(std::ptr::with_exposed_provenance_mut(self.handle)) })?;
        let result = work(&self.driver);
        // SAFETY: this takes off what was pushed above.
        self.driver.output(null_mut(), |popped| unsafe { (self.driver.pop)(popped) })?;
        result
    }

    /// Waits for the work of all streams, makes the copies, and waits for those. Each is given as its target, its
    /// source and its size.
    ///
    /// # Safety
    /// Each source and each target must lie within an allocation.
    pub unsafe fn copy_and_wait(&self, copies: impl IntoIterator<Item = (u64, u64, usize)>) -> Result<()> {
        self.within(|driver| {
            // SAFETY: it only waits. A stream that does not block may still write a source, or read a reused target.
            driver.check(unsafe { (driver.synchronize)() })?;
            for (target, source, bytes) in copies {
                // SAFETY: the caller vouches for both ends. The null stream is the legacy default one.
                driver.check(unsafe { (driver.copy)(target, source, bytes, null_mut()) })?;
            }
            // SAFETY: it only waits.
            driver.check(unsafe { (driver.synchronize)() })
        })
    }

    /// Starts a copy, and does not wait for it.
    ///
    /// # Safety
    /// As for [`copy_and_wait`](Self::copy_and_wait), until the copy is done.
    pub unsafe fn start_copy(&self, target: u64, source: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for both ends.
        self.within(|driver| driver.check(unsafe { (driver.copy)(target, source, bytes, null_mut()) }))
    }

    /// # Safety
    /// As for [`read`](super::read).
    pub unsafe fn download(&self, address: u64, bytes: &mut [u8]) -> Result<()> {
        // SAFETY: the caller vouches for the source, and the target is a slice of that length.
        self.within(|driver| unsafe {
            driver.check((driver.synchronize)())?;
            driver.check((driver.download)(bytes.as_mut_ptr(), address, bytes.len()))
        })
    }

    pub fn allocate_with(self: &Arc<Self>, bytes: &[u8]) -> Result<Allocation> {
        self.within(|driver| {
            // SAFETY: the pointer is that of a local.
            let address = driver.output(0, |address| unsafe { (driver.allocate)(address, bytes.len().max(1)) })?;
            let allocation = Allocation { context: self.clone(), address, import: 0 };
            // SAFETY: the allocation is as long as the slice. A copy from ordinary memory may return before it is done.
            unsafe {
                driver.check((driver.upload)(address, bytes.as_ptr(), bytes.len()))?;
                driver.check((driver.synchronize)())?;
            }
            Ok(allocation)
        })
    }

    /// Maps all of a dedicated allocation of `size` bytes that Vulkan has exported.
    #[cfg(target_os = "linux")]
    pub fn import(self: &Arc<Self>, exported: std::os::fd::OwnedFd, size: u64) -> Result<Allocation> {
        use std::os::fd::AsRawFd;
        const OPAQUE_FD: c_uint = 1;
        const DEDICATED: c_uint = 1;
        let descriptor = exported.as_raw_fd();
        let memory = ExternalMemory { kind: OPAQUE_FD, descriptor, size, flags: DEDICATED, ..Default::default() };
        self.within(|driver| {
            // SAFETY: the description outlives the call.
            let import = driver.output(null_mut(), |import| unsafe { (driver.import)(import, &memory) })?;
            // The descriptor is the driver's from here on.
            std::mem::forget(exported);
            let mut allocation = Allocation { context: self.clone(), address: 0, import: import.expose_provenance() };
            let whole = ExternalBuffer { size, ..Default::default() };
            // SAFETY: the import is alive, and the range is all of it.
            allocation.address = driver.output(0, |address| unsafe { (driver.map)(address, import, &whole) })?;
            Ok(allocation)
        })
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: this gives back what `open` retained.
        unsafe { (self.driver.release)(self.device) };
    }
}

impl Drop for Allocation {
    /// Failures are ignored: they mean that the context is gone, as it is when the process ends.
    fn drop(&mut self) {
        _ = self.context.within(|driver| {
            // SAFETY: both handles are this value's own, and the wait lets kernels that still use them finish.
            unsafe {
                (driver.synchronize)();
                (driver.free)(self.address);
                if self.import != 0 {
                    (driver.destroy_import)(std::ptr::with_exposed_provenance_mut(self.import));
                }
            }
            Ok(())
        });
    }
}
