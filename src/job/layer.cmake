voxphys_cold(job/checkpoint.cpp job/device_choice.cpp job/job.cpp job/job_energy.cpp
  job/job_report.cpp job/job_run.cpp job/option.cpp job/private_paths.cpp job/result.cpp
  job/result_json.cpp job/result_keys.cpp job/result_text.cpp)
